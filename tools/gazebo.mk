# Gazebo, ROS and lyapnav in one conda environment (about 4 GB). Its bin/lyapnav and bin/python need no activation.
MICROMAMBA ?= $(or $(shell command -v micromamba),$(MAMBA_EXE))

.PHONY: gazebo
gazebo: .gazebo/ready  ## Map the home and drive to the charger, in Gazebo
	.gazebo/bin/lyapnav sim home_unmapped --backend gazebo --report out/gazebo.html

.gazebo/installed: tools/gazebo-environment.yml
	@test -n "$(MICROMAMBA)" || { echo "Gazebo is installed with micromamba, which is missing." \
		"Get it with \`brew install micromamba\` or as the Mamba project's 'Micromamba Installation' page says," \
		"then run make again, or name it: make gazebo MICROMAMBA=/path/to/micromamba" >&2; exit 1; }
	rm -rf .gazebo
	"$(MICROMAMBA)" create --yes --quiet --prefix "$(CURDIR)/.gazebo" --file $<
	touch .gazebo/COLCON_IGNORE $@

.gazebo/ready: .gazebo/installed setup.py requirements/constraints.txt requirements/ros.txt tools/setup_ros.sh $(INTERFACES)
	PYTHONNOUSERSITE=1 .gazebo/bin/python -m pip install --quiet --constraint requirements/constraints.txt --editable .
	tools/setup_ros.sh .gazebo
	touch $@
