PYTHON ?= python3
export PATH := $(CURDIR)/.venv/bin:$(CURDIR)/.tools/bin:$(PATH)
# Tests start hundreds of Python processes, and without bytecode each compiles the project anew.
unexport PYTHONDONTWRITEBYTECODE
PYTEST := .venv/bin/pytest -q
REQUIRE := scripts/require
SCRIPT_TOOLS := server/node_modules/.package-lock.json

.PHONY: install dev demo test test-slow test-bridge test-browser test-faults test-deploy test-floors conformance lint stubs redis

install: .venv/.installed

.venv/.installed: pyproject.toml constraints.txt
	@$(PYTHON) scripts/install.py
	@touch $@

dev: .venv/.dev

.venv/.dev: pyproject.toml constraints.txt
	@$(PYTHON) scripts/install.py --extra dev
	@touch $@ .venv/.installed

$(SCRIPT_TOOLS): server/package-lock.json
	$(REQUIRE) debian npm npm
	npm --prefix server ci --silent

demo: install
	.venv/bin/choicebo demo

redis:
	$(REQUIRE) debian redis-server redis-server

test: dev redis
	$(PYTEST) -n 2 -m 'not (slow or bridge or browser or faults or deploy or floors or conformance)'

test-slow: dev redis
	$(PYTEST) -n 2 -m slow

test-bridge: dev
	$(REQUIRE) debian npm nodejs npm
	$(REQUIRE) debian openssl openssl
	npm --prefix client/plc ci --no-audit --no-fund --ignore-scripts
	$(PYTEST) -m bridge

test-browser: dev $(SCRIPT_TOOLS)
	$(REQUIRE) debian chromium-headless-shell chromium-headless-shell
	$(REQUIRE) debian /usr/share/fonts/truetype/liberation fonts-liberation
	$(REQUIRE) debian firefox-esr firefox-esr
	$(REQUIRE) conda geckodriver geckodriver
	$(PYTEST) -n 2 -m browser

test-faults: dev redis
	$(REQUIRE) conda valkey-server valkey-server
	$(PYTEST) -m faults

test-deploy: dev redis
	$(REQUIRE) debian promtool prometheus
	$(REQUIRE) conda helm kubernetes-helm
	$(REQUIRE) conda kube-apiserver kubernetes-server
	$(REQUIRE) conda etcd etcd
	$(REQUIRE) conda grpcurl grpcurl
	$(PYTEST) -m deploy

test-floors: dev
	$(PYTEST) -m floors

conformance: dev
	client/conformance/build
	$(PYTEST) -m conformance

lint: dev $(SCRIPT_TOOLS)
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	npm --prefix server run --silent lint
	.venv/bin/buf lint proto
	for release in tests/released/*/contract.binpb; do \
	  .venv/bin/buf breaking proto --against $$release || exit; \
	done

stubs: dev
	scripts/stubs
	scripts/derive-client
