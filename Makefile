# The everyday commands. CMake does the building; scripts/ does the set-up.
BUILD ?= build
JOBS ?= $(shell nproc)
CMAKE_FLAGS ?=

MAKEFLAGS += --no-print-directory

.PHONY: all demo test lint nano-build clean

all:
	@scripts/setup.sh build
	@mkdir -p $(BUILD) && cd $(BUILD) && cmake $(CMAKE_FLAGS) "$(CURDIR)" > configure.log
	@cmake --build $(BUILD) -- -j$(JOBS)

demo: all
	@scripts/setup.sh demo
	@scripts/demo.sh $(BUILD)

test:
	@scripts/setup.sh test
	@$(MAKE) all CMAKE_FLAGS="$(CMAKE_FLAGS) -DPTRGUARD_TESTS=ON"
	@cd $(BUILD) && ctest --output-on-failure -j$(JOBS)

lint:
	@scripts/setup.sh lint
	@scripts/lint.sh $(BUILD)

nano-build:
	@scripts/nano_build.sh $(BUILD)-nano

clean:
	rm -rf $(BUILD) $(BUILD)-nano
