# Each target installs what it lacks into this folder.
export SCHEDARIUM_TOOLS ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/schedarium
export PATH := $(SCHEDARIUM_TOOLS)/bin:$(PATH)
ifdef SCHEDARIUM_DATA
override SCHEDARIUM_DATA := $(abspath $(SCHEDARIUM_DATA))
export SCHEDARIUM_DATA
endif

PORT ?= 8080
FUZZ_SECONDS ?= 300
SITE_ARCHIVE := target/schedarium-site.tar.gz
WASM := --target wasm32-unknown-unknown --features web --bin app --bin worker

.PHONY: start dist cli test test-engine test-browser test-firefox test-slurm test-install fuzz lint bench screenshot

start:
	bash scripts/tools.sh web
	bash scripts/site.sh serve --release --port $(PORT) --dist target/serve

dist:
	bash scripts/tools.sh web
	bash scripts/site.sh build --release
	mkdir -p $(dir $(SITE_ARCHIVE))
	tar -czf $(SITE_ARCHIVE) -C dist .

cli:
	cargo build --release --locked

test: test-engine test-browser

test-engine:
	cargo test --locked

test-browser: dist cli
	bash scripts/tools.sh browser
	npx playwright test

test-firefox: dist cli
	bash scripts/tools.sh firefox
	node --test tests/browser/firefox.js

test-slurm: cli
	bash tests/slurm-array.sh

test-install: dist
	bash scripts/tools.sh browser
	bash tests/install/run.sh $(SITE_ARCHIVE)

fuzz:
	bash scripts/tools.sh fuzzer
	bash fuzz/run.sh $(FUZZ_SECONDS) $(ONLY)

lint:
	bash scripts/tools.sh web linters
	cargo fmt --check
	cargo check --locked
	cargo clippy --locked --all-targets --all-features -- -D warnings
	cargo clippy --locked $(WASM) -- -D warnings
	npx eslint .

bench: dist cli
	bash scripts/tools.sh browser
	node benches/run.js $(ONLY)

screenshot: dist
	bash scripts/tools.sh browser
	node scripts/screenshot.js
