# Each target installs what it lacks into this folder.
export SCHEDARIUM_TOOLS ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/schedarium
export PATH := $(SCHEDARIUM_TOOLS)/bin:$(PATH)
ifdef SCHEDARIUM_DATA
override SCHEDARIUM_DATA := $(abspath $(SCHEDARIUM_DATA))
export SCHEDARIUM_DATA
endif

PYTHON_BIN := $(SCHEDARIUM_TOOLS)/python/bin
PORT ?= 8080
FUZZ_SECONDS ?= 300
SITE_ARCHIVE := target/schedarium-site.tar.gz
# Folders are listed too, so that removing a file counts as a change.
SITE_SOURCES := $(shell find src www scripts docs/demo) index.html Trunk.toml Cargo.toml Cargo.lock .cargo/config.toml
WASM := --target wasm32-unknown-unknown --features web --bin app --bin worker
TOOLS := $(addprefix tools-,wasm web node browser firefox webkit fuzzer clippy python)

.PHONY: start dist cli quick pins fuzz bench screenshot $(TOOLS)
.PHONY: test test-build test-engine test-python test-browser test-firefox test-webkit test-slurm test-install
.PHONY: lint lint-native lint-release lint-web lint-scripts

start: tools-web
	bash scripts/site.sh serve --release --port $(PORT) --dist target/serve

dist: dist/index.html
	mkdir -p $(dir $(SITE_ARCHIVE))
	tar -czf $(SITE_ARCHIVE) -C dist .

dist/index.html: $(SITE_SOURCES) | tools-web
	bash scripts/site.sh build --release

cli:
	cargo build --release --locked

# For use between edits: it leaves out the page and the real traces.
quick: lint-native
	env -u SCHEDARIUM_DATA cargo test --locked

pins:
	SCHEDARIUM_WRITE_PINS=1 cargo test --locked --lib pins

test: test-engine test-python test-browser

# This also builds the command that the browser tests compare the page with.
test-build:
	cargo test --locked --no-run

test-engine: test-build
	cargo test --locked
	cargo run --locked --example fair_turns

# In the tests' profile, so that the engine is not compiled again. It is installed outside the sources.
test-python: test-build tools-python
	PATH=$(PYTHON_BIN):$$PATH MATURIN_PEP517_ARGS="--profile dev --locked" \
		pip install --quiet --no-build-isolation --no-deps --upgrade --target target/python ./python
	PYTHONPATH=target/python $(PYTHON_BIN)/pytest -q -rs -p no:cacheprovider python/tests

test-browser: dist test-build tools-browser
	npx playwright test

test-firefox: dist test-build tools-firefox
	node --test tests/browser/firefox.js

test-webkit: dist test-build tools-webkit
	xvfb-run -a node --test tests/browser/webkit.js

test-slurm: cli
	bash tests/slurm-array.sh

test-install: dist tools-browser
	bash tests/install/run.sh $(SITE_ARCHIVE)

fuzz: tools-fuzzer
	bash fuzz/run.sh $(FUZZ_SECONDS) $(ONLY)

lint: lint-native lint-scripts lint-release lint-web

lint-native: tools-clippy
	cargo fmt --all --check
	cargo clippy --locked --workspace --all-targets --all-features -- -D warnings

# The command as users build it: in the release profile, and without the tests' dependencies.
lint-release:
	cargo check --locked --release

# In the site's profile, so that the two share their compiled macros and build scripts.
lint-web: tools-clippy tools-wasm
	cargo clippy --locked --profile web $(WASM) -- -D warnings

lint-scripts: tools-node tools-python
	npx eslint .
	ruff check .
	mypy --check-untyped-defs --ignore-missing-imports benches
	mypy --strict python/schedarium examples tests/oracle

bench: dist cli tools-browser
	node benches/run.js $(ONLY)

screenshot: dist tools-browser
	node scripts/screenshot.js

$(TOOLS): tools-%:
	bash scripts/tools.sh $*

tools-web: tools-wasm
tools-browser tools-firefox tools-webkit: tools-node
