# Needs Rust, make and a C compiler. The targets that need Python make their own environment in .venv.

XP_DATA ?= $(abspath $(wildcard ../shared/data))
export XP_DATA

XP := cargo run --release --locked --quiet --bin xp --
STUDY := experiments/study.toml experiments/pca-size.toml
ORL := experiments/orl.toml experiments/pairs.toml
WITH_MODELS := experiments/covered.toml experiments/deep.toml experiments/protocols.toml
MUCT := $(filter-out experiments/study.toml $(ORL) $(WITH_MODELS),$(wildcard experiments/*.toml))
TOOLS := .venv/tools/bin
SCORERS := .venv/scorers/bin

.PHONY: reproduce build test verify verify-all study experiments lint bench bench-photos bench-scale coverage check-scores check-latex check-slurm check-models refinement

# The paper's tables and figure, always recomputed.
reproduce: build
	@if $(XP) fetch muct; then $(XP) reproduce; else \
	  warn() { printf '%s\n' '' \
	    '************************************************************************' \
	    'MUCT COULD NOT BE HAD. These results are on SYNTHETIC faces, and say' \
	    'nothing about the paper. They are in results/synthetic/.' \
	    'For the real ones, set XP_DATA to a folder that holds muct/, set XP_MIRROR,' \
	    'or run `target/release/xp fetch muct --from DIR` on the six archives.' \
	    '************************************************************************' '' >&2; }; \
	  warn; $(XP) reproduce --set dataset=synthetic --out results/synthetic && warn; fi

build:
	cargo build --release --locked

# In release mode, so that it shares its build with `reproduce`.
test:
	cargo test --release --locked --workspace

# Fails if a committed number differs from a fresh run. `verify-all` adds the study and what needs ORL or the models.
verify: build
	$(XP) verify $(MUCT)

verify-all: build
	$(XP) verify experiments/*.toml

study: build
	$(XP) run $(STUDY)

# The paper comes last, since its page links to the others.
experiments: build
	$(XP) run $(filter-out experiments/paper.toml,$(wildcard experiments/*.toml)) experiments/paper.toml

lint: $(TOOLS)/ready
	cargo fmt --all --check
	cargo clippy --locked --workspace --all-targets -- -D warnings
	$(TOOLS)/ruff check .
	$(TOOLS)/ruff format --check .
	$(TOOLS)/mypy --config-file scripts/pyproject.toml scripts

bench: build $(TOOLS)/ready
	$(TOOLS)/python scripts/bench.py

bench-photos: build .venv/dlib/bin/ready
	.venv/dlib/bin/python scripts/bench_photos.py

bench-scale: build $(TOOLS)/ready
	$(TOOLS)/python scripts/bench_scale.py

# How often intervals cover the truth, in simulation. It takes a quarter of an hour.
coverage:
	cargo bench --locked --workspace --bench coverage

# Our measures against bob.measure's and PyEER's.
check-scores: build $(SCORERS)/ready
	$(SCORERS)/python scripts/check_scores.py

# The real detector and dlib's network, with MUCT and models/ in the data folder.
check-models: build $(TOOLS)/ready
	cargo test --release --locked --workspace -- --ignored photos::
	$(TOOLS)/python scripts/check_models.py

# Trains the weights that refine the detector's eye points, and scores them. It needs the same files.
refinement:
	cargo run --release --locked -p perifuse-onnx --example train_refinement -- "$(XP_DATA)" crates/onnx/src/refinement.f32

# With pdflatex, booktabs and IEEEtran installed.
check-latex: build
	scripts/check_latex.sh

# As root, with Debian's slurm-wlm and munge installed.
check-slurm: build
	scripts/slurm-local.sh scripts/check_slurm.sh

.venv/%/bin/ready: scripts/requirements-%.txt
	python3 -m venv .venv/$*
	.venv/$*/bin/pip install --quiet --requirement $<
	touch $@
