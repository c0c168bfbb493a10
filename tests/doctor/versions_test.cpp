#include "debugger/machine/versions.hpp"

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <map>

#include "base/files.hpp"
#include "debugger/doctor/checks.hpp"
#include "debugger/machine/dump_environment.hpp"
#include "tests/support/fixtures.hpp"

namespace warpsight::doctor {

TEST_CASE("a driver's release is read from its module and from nvidia-smi", "[doctor][versions]") {
  CHECK(parse_kernel_module_version("NVRM version: NVIDIA UNIX x86_64 Kernel Module  535.183.01  Sun May 12 2024") ==
        Release{12, 2});
  CHECK(parse_kernel_module_version("NVRM version: NVIDIA UNIX Open Kernel Module for aarch64  580.95.05  Release") ==
        Release{13, 0});
  CHECK_FALSE(parse_kernel_module_version(""));

  const std::string table = "12.0, 610.43.02, NVIDIA GeForce RTX 5090\n";
  const std::string old_line =
      "CUDA Version      : 13.3 [Deprecated; will be removed in CUDA 14.0. Use CUDA UMD Version instead]\n";
  CHECK(parse_gpus(table, old_line).cuda == Release{13, 3});
  CHECK(parse_gpus(table, "KMD Version : 610.43.02\nCUDA UMD Version  : 13.3\n").cuda == Release{13, 3});
  CHECK(parse_gpus(table, "").gpus.at(0).architecture == Architecture{120});
}

TEST_CASE("light dumps are asked for in the way that the driver knows", "[doctor][versions]") {
  const auto asked = [](std::optional<Release> driver, std::string_view chosen) {
    const auto variables = dump_content_environment(driver, chosen);
    return std::map(variables.begin(), variables.end());
  };
  const std::string flags = "CUDA_COREDUMP_GENERATION_FLAGS";
  const std::string old_switch = "CUDA_ENABLE_LIGHTWEIGHT_COREDUMP";
  CHECK(asked(Release{12, 2}, "").at(old_switch) == "1");
  CHECK_FALSE(asked(Release{12, 2}, "skip_local_memory").contains(old_switch));
  CHECK_FALSE(asked(Release{12, 4}, "").contains(old_switch));
  CHECK_FALSE(asked(std::nullopt, "").contains(old_switch));
  CHECK(asked(Release{13, 3}, "log_only,faulted_contexts_only").at(flags) == light_dump_flag_list);
  CHECK(asked(Release{13, 3}, "skip_abort, skip_global_memory,gzip_compress").at(flags) == light_dump_flag_list);
  CHECK(asked(Release{13, 3}, "skip_local_memory").at(flags) == "skip_local_memory");
}

TEST_CASE("WSL, MPS and a watchdog are named as obstacles to attaching", "[doctor][versions]") {
  using Catch::Matchers::ContainsSubstring;
  CHECK(obstacles_to_gpu_attach({Release{13, 1}}, {}).empty());
  CHECK(obstacles_to_gpu_attach({Release{13, 0}, true}, {0}).empty());
  CHECK_THAT(obstacles_to_gpu_attach({Release{13, 1}, true}, {}).at(0).rule, ContainsSubstring("WSL"));
  CHECK_THAT(obstacles_to_gpu_attach({}, {1}).at(0).rule, ContainsSubstring("GPU 1") && ContainsSubstring("watchdog"));

  // A stand-in for nvidia-smi tells of an A100 with a display and driver 535, beside the files of an MPS daemon.
  const TemporaryFolder folder;
  write_file_atomically(folder / "control", "");
  write_file_atomically(folder / "nvidia-smi", R"(#!/bin/sh
case $1 in
  -q) echo 'CUDA Version : 12.2' ;;
  *display_active) echo Enabled ;;
  *) echo '8.0, 535.183.01, NVIDIA A100-SXM4-80GB' ;;
esac)");
  permissions(folder / "nvidia-smi", std::filesystem::perms::owner_all);
  const auto prefix = fmt::format("env CUDA_MPS_PIPE_DIRECTORY={0} PATH={0}:/usr/bin:/bin", folder.path().string());
  const auto result = testing::run_warpsight({"doctor", "--via", prefix, "--cuda-gdb", "/bin/false"});
  CHECK_THAT(result.output, ContainsSubstring("An MPS server runs here") &&
                                ContainsSubstring("A display is on GPU 0") &&
                                ContainsSubstring("A light dump has no shared or local memory"));
}

}  // namespace warpsight::doctor
