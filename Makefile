# The everyday commands. Each installs the Debian packages that it lacks.
# PRESET is one of those in CMakePresets.json.
PRESET ?= default
PREFIX ?= /usr/local
FUZZ_SECONDS ?= 5
JOBS ?= $(shell nproc)
export JOBS

.PHONY: programs demo test install deb fuzz container-test deploy-test \
  package-test portability-test samplers-test stan-test stan-study \
  reproduce accuracy bench clean \
  frameworks-test singular-study wheel wheel-test node-test test-programs

programs:
	@cmake/install-packages build
	@cmake --preset default --log-level=WARNING >/dev/null
	cmake --build build -j $(JOBS) --target localmass localmass-server localmass-probe \
	  localmass-render

demo: programs
	@cmake/install-packages demo
	@examples/demo build/bin build/demo.html

test-programs:
	@cmake/install-packages build test $(if $(filter asan,$(PRESET)),fuzz)
	@cmake --preset $(PRESET) --log-level=WARNING >/dev/null
	cmake --build --preset $(PRESET) -j $(JOBS)

test: test-programs
	ctest --preset $(PRESET) -j $(JOBS)

install: programs
	cmake --install build --prefix $(PREFIX)

deb: programs
	@cmake/install-packages package
	cpack --config build/CPackConfig.cmake -B build

wheel: programs
	@cmake/install-packages wheel
	deploy/wheel/build

fuzz:
	@cmake/install-packages build fuzz
	@cmake --preset fuzz -DLOCALMASS_FUZZ_SECONDS=$(FUZZ_SECONDS) >/dev/null
	cmake --build --preset fuzz -j $(JOBS)
	ctest --preset fuzz -j $(JOBS)

container-test: programs
	deploy/tests/container

deploy-test: programs
	@cmake/install-packages test
	deploy/tests/manifests
	server/testing/check-tools

package-test: programs
	@cmake/install-packages package
	examples/consumer/check install
	examples/consumer/check deb
	examples/consumer/check fetch

# In a bare Debian 12, which needs root, and with conda-forge's current packages.
wheel-test: wheel
	deploy/wheel/check conda
	deploy/wheel/check debian

node-test: programs
	examples/node/check

# Against conda-forge's much newer gRPC, protobuf, abseil and Eigen.
portability-test:
	@cmake/install-packages build test
	libraries=$$(cmake/conda-environment libraries) && \
	  LOCALMASS_CONDA_PREFIX=$$libraries $(MAKE) test PRESET=conda

# On files that CmdStan, ArviZ, R, emcee, GetDist and JAGS write there and then.
samplers-test: programs
	samplers=$$(cmake/conda-environment samplers) && \
	  PYTHON=$$samplers/bin/python micromamba run -p $$samplers \
	  examples/python -m pytest -q -p no:cacheprovider client/io/draws/samplers

# The Python client on models in PyMC, NumPyro, PyTorch and Stan.
frameworks-test: programs
	client/python/framework_tests/run

# Compiles three small Stan programs, unless they are in the cache.
stan-test: programs
	@cmake/install-packages test
	stan=$$(cmake/conda-environment stan) && CMDSTAN=$$stan/bin/cmdstan \
	  examples/python -m pytest -q -p no:cacheprovider client/stan/tests \
	  examples/test_docs_with_stan.py

stan-study: programs
	@cmake/install-packages studies
	bench/run stan_runs

singular-study: programs
	@cmake/install-packages studies
	bench/run bridge sgld deep_linear learning

# PUBLISHED_MASSES names the authors' table, as examples/uci/README.md describes.
reproduce: programs
	@cmake/install-packages studies
	examples/python -m reproduce build/reproduce.html \
	  $(if $(PUBLISHED_MASSES),--published-masses "$(PUBLISHED_MASSES)")

accuracy: programs
	@cmake/install-packages studies
	bench/accuracy/run docs/accuracy.md build/accuracy-misses.txt \
	  $(if $(SEED),--seed $(SEED))

bench:
	@cmake/install-packages build bench
	@cmake --preset default --log-level=WARNING >/dev/null
	cmake --build build -j $(JOBS)
	bench/run

clean:
	rm -rf build build-*
