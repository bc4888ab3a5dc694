# make test runs every test, in tiers, the cheapest first. Each target installs what it lacks: Debian's packages on the
# machine, and all else in bin/.

GOLANGCI_LINT := github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0
PYTHON := bin/venv/bin/python
VENV := bin/venv/installed
JAR := plugin/target/skep-hive.jar
SERVERS := bin/seaweedfs bin/java8 bin/spark-3.5.10 bin/spark-4.1.2
FUZZ_TIME := 1m

# If the machine lacks Go or Java 17, conda-forge's stands in.
ifeq ($(shell command -v go),)
  GO := bin/go
  export PATH := $(CURDIR)/$(GO)/bin:$(PATH)
  export CC := gcc
  export CXX := g++
  export CGO_ENABLED := 1
  export GOTOOLCHAIN := auto
endif
ifeq ($(filter 17.%,$(shell javac -version 2>&1 || true)),)
  JAVA := bin/java17
  export PATH := $(CURDIR)/$(JAVA)/bin:$(PATH)
  export JAVA_HOME := $(CURDIR)/$(JAVA)/lib/jvm
endif

.PHONY: build first-job jar test test-unit test-race test-system lint dist bench bench-cluster fuzz docs record
.PHONY: build-tools test-tools

build: build-tools
	go build -o bin/skep ./cmd/skep

# The README's first job, in a copy of its directory.
first-job: build
	rm -rf bin/first-job && cp -r examples/spreadsheet bin/first-job
	cd bin/first-job && PATH="$(CURDIR)/bin:$$PATH" sh -ev run.sh

build-tools: $(GO)
	@tools/packages build

test-tools: $(GO) $(JAVA)
	@tools/packages test

jar: $(JAR)

# Whatever cannot be installed stops it here, before the first test.
test: test-tools $(SERVERS)
	$(MAKE) test-unit
	$(MAKE) test-race
	$(MAKE) fuzz FUZZ_TIME=3s
	$(MAKE) test-system

test-unit: test-tools
	go test ./...
	go test -tags embedded -run 'TestRecordedAnswers|TestDeliberateDifferences|AsInHive|HivesAnswers' ./acceptance
	CGO_ENABLED=0 go test -tags purego ./format ./internal/value/charset ./internal/value/simd ./internal/fileformat/text/...
	CGO_ENABLED=0 GOARCH=arm64 go test -exec qemu-aarch64 ./format ./internal/value/simd ./internal/fileformat/text/record
	mvn -q -B -f plugin package

# The scan, the writers, the engine's bridge and the commit.
test-race: test-tools
	go test -race ./format ./internal/fileformat ./internal/fileformat/text ./internal/fileformat/text/record ./internal/fileformat/parquet \
	  ./internal/fileformat/builtin ./internal/table/... ./internal/exec/engine ./internal/catalog/... ./internal/commit ./internal/session ./internal/fs/...
	go test -race -run 'Parquet|Partition|Panic|Aggregat' ./acceptance
	go test -race -run 'TestStories/(controls|convert_query|one_pass)' ./cmd/skep

# Real servers, in a network namespace. It skips the tests that need no build tag, since test-unit has run them.
test-system: $(JAR) $(VENV) $(SERVERS)
	go test -tags system -timeout 45m -skip "^($$(go test -list '^Test' ./cmd/skep | grep '^Test' | paste -sd '|'))$$" ./cmd/skep

lint: bin/golangci-lint $(VENV)
	go mod tidy -diff
	go vet -tags system,bench ./...
	GOARCH=arm64 go vet ./internal/value/simd
	bin/golangci-lint run
	$(PYTHON) -m ruff check .
	$(PYTHON) -m ruff format --check .
	$(PYTHON) -m mypy
	tools/compile tools/recorder >/dev/null
	tools/compile tools/hdfs >/dev/null
	tools/compile tools/kms >/dev/null
	tools/compile tools/iceberg >/dev/null
	tools/compile tools/hive 2 >/dev/null
	mvn -q -B -f plugin test-compile

dist: $(JAR)
	tools/dist $(JAR) dist

bench: build $(VENV) bin/spark-4.1.2 bench/work/feed.gbk
	$(PYTHON) -m pip install --quiet -r bench/peers.txt
	PYTHONPATH=bin/spark-4.1.2 PYSPARK_PYTHON=$(PYTHON) $(PYTHON) bench/run.py bin/skep bench/work $(PARTS)

bench-cluster: $(JAR) $(VENV) $(SERVERS)
	$(PYTHON) -m pip install --quiet --constraint bench/peers.txt tpchgen-cli
	go test -tags system,bench -timeout 1h -count 1 -v -run TestSpeedOnACluster ./cmd/skep

fuzz: test-tools
	for package in $$(git grep -l '^func Fuzz' -- '*_test.go' | xargs dirname | sort -u | sed 's|^|./|'); do \
	  for target in $$(go test -list '^Fuzz' $$package | grep '^Fuzz'); do \
	    go test -run '^$$' -fuzz "^$$target$$" -fuzztime $(FUZZ_TIME) -fuzzminimizetime 100x $$package || exit; \
	  done; \
	done

# Writes docs/functions.md from the table of functions.
docs: build-tools
	go test ./internal/sql/function -run TestTheManualListsTheTable -update

# Asks real Hive the queries in testdata/recorded again.
RECORDED := testdata/recorded
scripts = $(filter-out $(foreach name,setup merge $(1),%/$(name).hql),$(wildcard $(RECORDED)/*.hql))
record: test-tools bin/java8
	tools/recorder/record 2 $(RECORDED) $(RECORDED)/setup.hql $(call scripts,hive4 zones)
	tools/recorder/record acid $(RECORDED) $(RECORDED)/setup.hql $(RECORDED)/merge.hql
	tools/recorder/record 3 $(RECORDED)/hive3 $(RECORDED)/setup.hql $(call scripts,alter differences)
	tools/recorder/record 4 $(RECORDED)/hive4 $(RECORDED)/setup.hql $(call scripts,alter differences)
	cp $(RECORDED)/hive4/hive4.jsonl $(RECORDED)

bench/work/feed.gbk: bench/generate/main.go | build-tools
	mkdir -p bench/work
	go run ./bench/generate -dir bench/work

$(JAR): plugin/pom.xml $(shell find plugin/src/main -type f) | test-tools
	mvn -q -B -f plugin package -Dmaven.test.skip

bin/spark-%: | $(VENV)
	$(PYTHON) -m pip install --quiet --no-deps --target $@ pyspark==$*

bin/seaweedfs:
	tools/conda $@ seaweedfs=4.18

bin/java%:
	tools/conda $@ openjdk=$*

bin/go:
	tools/conda $@ 'go-nocgo>=1.26'

bin/golangci-lint: | build-tools
	GOBIN=$(CURDIR)/bin go install $(GOLANGCI_LINT)

$(VENV): bench/requirements.txt | test-tools
	python3 -m venv bin/venv
	$(PYTHON) -m pip install --quiet -r bench/requirements.txt
	touch $@
