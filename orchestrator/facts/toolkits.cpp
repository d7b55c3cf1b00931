#include "facts/toolkits.hpp"

#include <algorithm>

#include "util/text.hpp"

namespace envmatrix {
namespace {

Toolkit toolkit(const char* cuda, const char* linux_driver, const char* windows_driver, int ptx,
                int oldest, int newest, int gcc) {
  return {Version(cuda),
          Version(linux_driver),
          Version::parse(windows_driver),
          ptx,
          {oldest},
          {newest},
          gcc};
}

Generation desktop(const char* name, int capability, const char* first_cuda,
                   const char* first_driver, const char* last_cuda = "",
                   std::optional<int> last_branch = {}) {
  return {name,
          {capability},
          Version(first_cuda),
          Version(first_driver),
          Version::parse(last_cuda),
          last_branch};
}

// Their drivers come with the board's system image, and have numbers of their own.
Generation tegra(const char* name, int capability, const char* first_cuda,
                 const char* last_cuda = "") {
  return {name, {capability}, Version(first_cuda), Version(), Version::parse(last_cuda), {}, true};
}

// Branches that had no toolkit of their own. R565 compiles PTX 8.6, which nvcc never writes.
constexpr int other_linux_branches[] = {415, 430, 435, 565};

// CUDA 13.0 compiles for it, and NVIDIA's lists of GPUs do not have it.
constexpr ComputeCapability named_without_gpu = {88};

// From CUDA 11, any driver of the same major release will do. Source: NVIDIA's CUDA Compatibility
// guide.
struct MajorFloor {
  int major;
  const char* linux_driver;
  const char* windows_driver;
};
constexpr MajorFloor major_floors[] = {
    {11, "450.80.02", "452.39"}, {12, "525.60.13", "527.41"}, {13, "580", "580"}};

}  // namespace

// Sources: the CUDA release notes for drivers, the PTX ISA's history for PTX and architectures,
// and each toolkit's host_config.h for gcc.
const std::vector<Toolkit>& toolkits() {
  // clang-format off
  static const std::vector<Toolkit> all = {
      //      CUDA    Linux        Windows  PTX  oldest newest gcc
      toolkit("7.0",  "346.46",    "347.62", 42, 20,  53,  4),
      toolkit("7.5",  "352.31",    "353.66", 43, 20,  53,  4),
      toolkit("8.0",  "367.48",    "369.30", 50, 20,  62,  5),
      toolkit("9.0",  "384.81",    "385.54", 60, 30,  70,  6),
      toolkit("9.1",  "390.46",    "391.29", 61, 30,  70,  6),
      toolkit("9.2",  "396.26",    "397.44", 62, 30,  72,  7),
      toolkit("10.0", "410.48",    "411.31", 63, 30,  75,  7),
      toolkit("10.1", "418.39",    "418.96", 64, 30,  75,  8),
      toolkit("10.2", "440.33",    "441.22", 65, 30,  75,  8),
      toolkit("11.0", "450.36.06", "451.22", 70, 35,  80,  9),
      toolkit("11.1", "455.23",    "456.38", 71, 35,  86,  10),
      toolkit("11.2", "460.27.03", "460.82", 72, 35,  86,  10),
      toolkit("11.3", "465.19.01", "465.89", 73, 35,  86,  10),
      toolkit("11.4", "470.42.01", "471.11", 74, 35,  87,  11),
      toolkit("11.5", "495.29.05", "496.04", 75, 35,  87,  11),
      toolkit("11.6", "510.39.01", "511.23", 76, 35,  87,  11),
      toolkit("11.7", "515.43.04", "516.01", 77, 35,  87,  11),
      toolkit("11.8", "520.61.05", "520.06", 78, 35,  90,  11),
      toolkit("12.0", "525.60.13", "527.41", 80, 50,  90,  12),
      toolkit("12.1", "530.30.02", "531.14", 81, 50,  90,  12),
      toolkit("12.2", "535.54.03", "536.25", 82, 50,  90,  12),
      toolkit("12.3", "545.23.06", "545.84", 83, 50,  90,  12),
      toolkit("12.4", "550.54.14", "551.61", 84, 50,  90,  13),
      toolkit("12.5", "555.42.02", "555.85", 85, 50,  90,  13),
      toolkit("12.6", "560.28.03", "560.76", 85, 50,  90,  13),
      toolkit("12.8", "570.26",    "570.65", 87, 50,  120, 14),
      toolkit("12.9", "575.51.03", "576.02", 88, 50,  121, 14),
      toolkit("13.0", "580.65.06", "",       90, 75,  121, 15),
      toolkit("13.1", "590.44.01", "",       91, 75,  121, 15),
      toolkit("13.2", "595.45.04", "",       92, 75,  121, 15),
      toolkit("13.3", "610.43.02", "",       93, 75,  121, 15),
      toolkit("13.4", "615.71.09", "",       94, 75,  121, 16),
      toolkit("13.5", "620.70.06", "",       95, 75,  121, 16),
  };
  // clang-format on
  return all;
}

// Source: NVIDIA's toolkit, driver and architecture matrix.
const std::vector<Generation>& generations() {
  static const std::vector<Generation> all = {
      desktop("Fermi", 20, "3.0", "195", "8.0", 390),
      desktop("Fermi", 21, "3.2", "256", "8.0", 390),
      desktop("Kepler", 30, "4.2", "295", "10.2", 470),
      tegra("Tegra K1", 32, "6.0", "10.2"),
      desktop("Kepler", 35, "5.0", "304", "11.8", 470),
      desktop("Kepler", 37, "6.5", "340", "11.8", 470),
      desktop("Maxwell", 50, "6.5", "340", "12.9", 580),
      desktop("Maxwell", 52, "6.5", "340", "12.9", 580),
      tegra("Tegra X1", 53, "7.0", "12.9"),
      desktop("Pascal", 60, "8.0", "361", "12.9", 580),
      desktop("Pascal", 61, "8.0", "367", "12.9", 580),
      tegra("Tegra X2", 62, "8.0", "12.9"),
      desktop("Volta", 70, "9.0", "384", "12.9", 580),
      tegra("Xavier", 72, "9.2", "12.9"),
      desktop("Turing", 75, "10.0", "410"),
      desktop("Ampere", 80, "11.0", "450"),
      desktop("Ampere", 86, "11.1", "455"),
      tegra("Orin", 87, "11.4"),
      desktop("Ada", 89, "11.8", "520"),
      desktop("Hopper", 90, "11.8", "520"),
      desktop("Blackwell", 100, "12.8", "570"),
      tegra("Thor", 101, "12.8", "12.9"),
      desktop("Blackwell", 103, "12.9", "580"),
      desktop("Rubin", 107, "13.4", "615"),
      tegra("Thor", 110, "13.0"),
      desktop("Blackwell", 120, "12.8", "570"),
      desktop("Blackwell", 121, "12.9", "580"),
  };
  return all;
}

const Toolkit* toolkit_of(const Version& cuda) {
  const auto found = std::ranges::find(toolkits(), cuda.major_minor(), &Toolkit::cuda);
  return found == toolkits().end() ? nullptr : &*found;
}

const Generation* generation_of(ComputeCapability capability) {
  const auto found = std::ranges::find(generations(), capability, &Generation::capability);
  return found == generations().end() ? nullptr : &*found;
}

bool could_exist(ComputeCapability capability) {
  return generation_of(capability) != nullptr || capability == named_without_gpu ||
         capability.major() >= 10;
}

Version first_driver_of(ComputeCapability capability) {
  if (const Generation* generation = generation_of(capability)) return generation->first_driver;
  if (capability == named_without_gpu) return lowest_driver(Version(13, 0));
  return Version(std::to_string(toolkits().back().linux_driver.major()));
}

Version first_driver_beyond_tables() {
  return Version(std::to_string(toolkits().back().linux_driver.major() + 1));
}

const Toolkit* first_toolkit_with_ptx(int ptx_version) {
  const auto found = std::ranges::lower_bound(toolkits(), ptx_version, {}, &Toolkit::ptx_version);
  return found == toolkits().end() ? nullptr : &*found;
}

int branch_of(const Version& driver) {
  if (driver.major() > toolkits().back().linux_driver.major()) return driver.major();
  int branch = 0;
  const auto consider = [&](int number) {
    branch = number <= driver.major() ? std::max(branch, number) : branch;
  };
  for (const Toolkit& known : toolkits()) consider(known.linux_driver.major());
  for (const int number : other_linux_branches) consider(number);
  return branch == 0 ? driver.major() : branch;
}

const Toolkit* toolkit_of_driver(const Version& driver) {
  if (driver.major() > toolkits().back().linux_driver.major()) return nullptr;
  const Toolkit* newest = nullptr;
  for (const Toolkit& known : toolkits()) {
    if (known.linux_driver.major() <= driver.major()) newest = &known;
  }
  return newest;
}

Version lowest_driver(const Version& cuda, const std::optional<Version>& like) {
  const bool windows = like && like->size() == 2 && branch_of(*like) != like->major();
  const Toolkit* own = toolkit_of(cuda);
  if (cuda.major() >= 11 && cuda.major_minor() != Version(11, 0)) {
    for (const MajorFloor& floor : major_floors) {
      if (floor.major == cuda.major())
        return Version(windows ? floor.windows_driver : floor.linux_driver);
    }
    return first_driver_beyond_tables();
  }
  if (own == nullptr) return {};
  return windows ? own->windows_driver.value_or(own->linux_driver) : own->linux_driver;
}

// Source: the lists of supported GPUs in NVIDIA's open kernel modules, by tag.
std::optional<Version> first_driver_of_model(std::string_view model) {
  if (model.starts_with("GH200") || model.starts_with("H200")) return Version("535");
  return std::nullopt;
}

bool comes_with_arm(std::string_view model) {
  return contains_any(model, {"GH200", "GB10", "GB200", "GB300", "DGX Spark"});
}

bool driver_reaches(const Version& driver, const Version& lowest) {
  return driver.size() == 1 ? driver.major() >= lowest.major() : driver >= lowest;
}

Fit fit(const GpuImage& image, ComputeCapability gpu) {
  // CUDA 13 renamed Thor's sm_101 to sm_110. Despite its number, it is not of sm_100's family.
  constexpr ComputeCapability thor = {101};
  const ComputeCapability arch = image.arch;
  if (arch == gpu || (arch == thor && gpu.number == 110)) return Fit::yes;
  if (image.suffix == 'a' || arch > gpu) return Fit::no;
  if (image.kind == CodeKind::ptx && image.suffix == '\0') return Fit::yes;
  if (arch.major() != gpu.major() || arch == thor || gpu == thor) return Fit::no;
  // NVIDIA promises nothing of machine code on or from Tegra but the exact architecture.
  const auto is_tegra = [](ComputeCapability capability) {
    const Generation* generation = generation_of(capability);
    return generation != nullptr && generation->tegra;
  };
  return is_tegra(gpu) || is_tegra(arch) ? Fit::unpromised : Fit::yes;
}

std::string ptx_version_text(int ptx_version) {
  return Version(ptx_version / 10, ptx_version % 10).text();
}

}  // namespace envmatrix
