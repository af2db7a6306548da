# The everyday commands. PRESET is one of those in CMakePresets.json.
PRESET ?= default
JOBS ?= $(shell nproc)

.PHONY: all configure test clean

all: configure
	cmake --build --preset $(PRESET) -j $(JOBS)

configure:
	@cmake/install-packages build test
	cmake --preset $(PRESET) --log-level=WARNING

test: all
	ctest --preset $(PRESET) -j $(JOBS)

clean:
	rm -rf build build-*
