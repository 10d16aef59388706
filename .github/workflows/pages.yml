name: Pages

on:
  push:
    branches: [main]
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: pages

jobs:
  build:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      # A fixed release, since a newer one brings new lints.
      - run: rustup default 1.95.0 && rustup component add clippy rustfmt
      # With micromamba, make takes Trunk ready-built, and gets the wasm-opt that shrinks the site.
      - uses: mamba-org/setup-micromamba@v2
      - uses: actions/cache@v4
        with:
          path: ~/.cache/schedarium
          key: build-${{ hashFiles('.github/workflows/pages.yml', 'scripts/tools.sh', 'Cargo.toml', 'Cargo.lock') }}
      # This builds dist/ and tests those very files. If anything fails, nothing is published.
      - run: .ci/run
      - uses: actions/upload-pages-artifact@v3
        with:
          path: dist

  deploy:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - id: deploy
        uses: actions/deploy-pages@v4
