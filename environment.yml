# Everything the project needs. ./dev installs the groups that each of its commands uses;
# `conda env create -f environment.yml` installs them all.
name: warpsight
channels:
  - conda-forge
dependencies:
  # group: build
  - gxx=14
  - sysroot_linux-64=2.28
  - cmake=4
  - ninja=1.13
  - pkg-config=0.29
  - libboost-headers=1.91
  - nlohmann_json=3.12
  - cli11=2.7
  - fmt=12
  - ncurses=6.6
  - libedit=3.1
  - zlib=1.3
  - liblzma-devel=5.8
  - zstd=1.5
  - elfutils=0.194
  - libutf8proc=2.11
  - cuda-version=13.2
  - cuda-gdb=13.2
  - cuda-cuobjdump=13.2
  - cuda-nvdisasm=13.2
  - cuda-nvtx-dev=13.2
  - cuda-nvcc=13.2
  - cuda-sanitizer-api=13.2
  # group: test
  - catch2=3
  - numpy=2
  - openssh=10
  - python=3
  - tmux=3.6
  - valgrind=3.27
  # group: lint
  - clang-tools=22.1.0
  - clang-22=22.1.0  # For the compiler's own headers, which clang-tidy lacks.
  - shellcheck=0.11
  - ruff=0
  - mypy=1
  # group: editor
  - nodejs=24
  # group: clang
  - clangxx=22.1.0
  - compiler-rt=22.1.0
