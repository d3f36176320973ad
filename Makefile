PYTHON ?= python3
BIN := .venv/bin
INTERFACES := $(shell find tools/interfaces -type f)

# The environments bring their own ROS, which one that is sourced must not shadow.
unexport PYTHONPATH LD_LIBRARY_PATH AMENT_PREFIX_PATH CMAKE_PREFIX_PATH COLCON_PREFIX_PATH
unexport ROS_DISTRO RMW_IMPLEMENTATION _ROS_WHEELS_BOOTSTRAP_COMPLETE

.PHONY: demo test lint
.NOTPARALLEL:

demo: .venv/core .venv/ros  ## Drive the sweeper to its charger, as ROS nodes against the 2D simulator
	$(BIN)/lyapnav sim home --backend ros --report out/demo.html

test: lint .venv/ros .gazebo/ready  ## Set everything up, check the source and run the tests
	$(BIN)/pytest --numprocesses 2 --dist loadfile

lint: .venv/dev  ## Check style, types and the import rules
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/bin/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 10) and "Python 3.10 or later is needed: make PYTHON=...")'
	$(PYTHON) -m venv .venv

.venv/core: setup.py requirements/constraints.txt | .venv/bin/pip
	$(BIN)/python -m pip install --quiet --constraint requirements/constraints.txt --editable .
	touch .venv/COLCON_IGNORE $@

.venv/ros: requirements/ros.txt tools/setup_ros.sh $(INTERFACES) | .venv/core
	tools/setup_ros.sh .venv
	touch $@

.venv/dev: requirements/dev.txt .venv/core
	$(BIN)/python -m pip install --quiet --constraint requirements/constraints.txt --requirement $<
	touch $@

include tools/gazebo.mk
