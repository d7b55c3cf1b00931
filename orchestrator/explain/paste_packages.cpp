// Packages, and which framework the paste is about.

#include <re2/re2.h>

#include <algorithm>

#include "facts/architecture_list.hpp"
#include "facts/frameworks.hpp"
#include "facts/libraries.hpp"
#include "facts/toolkits.hpp"
#include "model/inventory.hpp"
#include "explain/paste_readers.hpp"

namespace envmatrix {
namespace {

// How each framework's messages and files read. Those that quote another come before it.
const std::vector<std::pair<std::string, std::string>> fingerprints = {
    {"onnxruntime", R"(onnx ?runtime|cudaexecutionprovider)"},
    {"jax", R"(\bjax|external/org_tensorflow|external/xla/|xlaruntimeerror)"},
    {"cupy", R"(\bcupy)"},
    {"tensorflow",
     R"(tensorflow|\btf[ -]?(?:\d|nightly|gpu)|\bkeras|stream_executor|external/local_|gpu_device\.cc)"},
    {"torch",
     R"(torch|\baten\b|\bthc|\bc10\b|cuda_launch_blocking|runtimeerror: cu(?:da|dnn|blas|fft) (?:runtime )?error)"},
};

std::string usual_name(std::string name) {
  name = package_name(replace_all(name, " ", name.starts_with("onnx r") ? "" : "-"));
  if (name == "tf" || name == "tf-gpu") return "tensorflow" + name.substr(2);
  return name == "pytorch" || name == "libtorch" ? "torch"
         : name == "tf-nightly-gpu"              ? "tf-nightly"
                                                 : name;
}

// Requirements that leave only the patch open.
void read_narrow_ranges(const Paste& paste, const std::string& names, Setup& setup) {
  const std::string start = R"((?:^|[^\w-])()" + names + R"()(?:\[[\w,-]+\])? ?)";
  for (
      const char* range :
      {R"(~= ?(\d{1,2}\.\d{1,2})\.\d)",
       R"(>= ?(\d{1,2}\.\d{1,2})(?:\.\d+)?, ?< ?(\d{1,2}\.\d{1,2})(?:\.0)?(?:[^.\d]|\.\D|\.?$))"}) {
    for (const Hit& hit : paste.find(start + range)) {
      const Version first(hit.groups[1]);
      const bool narrow = hit.groups.size() == 2 ||
                          Version(hit.groups[2]) == Version(first.major(), first.minor() + 1);
      if (narrow && !shows(paste.before(hit, 12), "requires ?$"))
        setup.packages.try_emplace(usual_name(hit.groups[0]), hit.groups[1]);
    }
  }
}

std::string main_framework(const Paste& paste, const Setup& setup) {
  static const RE2 environment_name(R"(envs[/\\][^/\\]+)", RE2::Latin1);
  for (const Paste::Error& error : paste.errors()) {
    if (error.signature->symptom == Symptom::harmless) continue;
    // A conda environment's name says little.
    std::string line = lower(paste.line_of(error.hit));
    RE2::GlobalReplace(&line, environment_name, "");
    for (const auto& [name, pattern] : fingerprints) {
      if (shows(line, pattern)) return name;
    }
  }
  if (paste.holds("pytorch version")) return "torch";
  std::pair<size_t, std::string> best;
  for (const auto& [name, pattern] : fingerprints) {
    size_t weight = paste.find(pattern).size();
    // An issue form's own field outweighs some lines of code.
    if (paste.holds(name + R"( version[\s:]+(?:tf ?)?v?\d)")) weight += 10;
    for (const auto& [package, version] : setup.packages) {
      const Framework* framework = framework_of_package(package);
      if (framework != nullptr && framework->name == name)
        weight += contains(version, "+cu") ? 5 : 2;
    }
    if (weight > 0 && weight >= best.first) best = {weight, name};
  }
  return best.second;
}

void read_version(const Setup& setup, PastedFramework& framework) {
  // jaxlib holds JAX's code, and a GPU package beside the plain one is the one that is meant.
  Strings names = {"jaxlib", framework.name + "-gpu", framework.name};
  for (const auto& [package, version] : setup.packages) names.push_back(package);
  for (const std::string& name : names) {
    const Framework* owner = framework_of_package(name);
    if (owner == nullptr || owner->name != framework.name || !setup.packages.contains(name))
      continue;
    framework.version = setup.packages.at(name);
    framework.cpu_only = name.ends_with("-cpu");
    return;
  }
}

void read_build_tags(const Paste& paste, PastedFramework& framework) {
  static const std::map<std::string, Strings> cuda_tags = {
      {"torch",
       {R"(torch[^\n]{0,40}?\d[+ ]\(?cu(\d{2,3})\b)", R"(\+cu(\d{2,3}))",
        R"(torch[^\n]{0,30}py[\d.]+_cuda(\d+\.\d))", R"(torch [^\n]{0,20}cuda(\d{3})_?\w*py)",
        R"(\bcu(\d{2,3})\b)", R"((?:^|[\s:])torch\d+[-_]?cu(\d{3})(?:\s|$))"}},
      {"tensorflow", {R"(tensorflow[^\n]{0,24}cuda(\d{3})py)", R"('cuda_version', '([\d.]+))"}},
      {"jax", {R"(\+cuda(1\d\d?))", R"(jax[-_[ ]+cuda(1\d))"}},
      {"cupy", {R"(cupy[-_]cuda(\d{2,3}))"}},
      {"onnxruntime", {}}};
  if (framework.name != "torch" && framework.name != "cupy") framework.cuda.reset();
  for (const std::string& pattern : cuda_tags.at(framework.name)) {
    const std::vector<Hit> hits = paste.find(pattern);
    if (!framework.cuda && !hits.empty()) framework.cuda = cuda_version_from(hits[0].groups[0]);
  }
  if (framework.name != "tensorflow" || framework.cuda) return;
  for (const Hit& hit : paste.find(R"(library '?(?:libcudart\.so\.([\d.]*\d)|cudart64_(\d+)))")) {
    framework.cuda = hit.groups[0].empty() ? cuda_version_from(hit.groups[1])
                                           : cuda_of_runtime("libcudart.so." + hit.groups[0]);
    if (framework.cuda == Version(11, 0)) framework.cuda = Version("11");
  }
}

bool is_cpu_build(const Paste& paste, const Setup& setup) {
  const PastedFramework& framework = setup.framework;
  if (framework.cpu_only || contains(framework.version, "+cpu")) return true;
  const Version release = Version::parse_start(framework.version).value_or(Version());
  if (framework.name == "torch") {
    return paste.holds(R"(cuda used to build pytorch\W*(?:none|could not collect))"
                       R"(|torch\.version\.cuda\W*none|torch [\d.]+ (?:py[\d.]+_cpu|cpu_))") ||
           (!framework.cuda && paste.holds(R"(\bcpuonly\b|pytorch-mutex [\d.]+ cpu)"));
  }
  if (framework.name == "onnxruntime")
    return paste.holds(R"(onnxruntime[ =]+\d)") &&
           !paste.holds(R"(gpu\b.*onnx|onnxruntime.gpu|cuda)");
  // TensorFlow 2.10 was the last with GPU support on Windows itself.
  return framework.name == "tensorflow" && setup.windows && release >= Version(2, 11);
}

std::vector<GpuImage> listed_code(Paste& paste) {
  const std::string names = R"(((?:(?:sm|compute)_\d+[af]?[\s,'"]*)+))";
  for (const std::string& pattern :
       {R"(supports cuda\scapabilities\s)" + names, R"(arch[_ ]list\b[^\n[]{0,20}\s*\[')" + names,
        std::string(R"(nvcc architecture flags: ?(\S+))"),
        std::string(R"(pytorch arch flags:? ((?:[\d.]+,? ?)+))")}) {
    const std::vector<Hit> hits = paste.take(pattern);
    if (hits.empty()) continue;
    // Of nvcc's flags, only code= says what is kept.
    return parse_architectures(replace_all(hits.front().groups[0], "arch=compute_", "arch"));
  }
  const auto capability = [](const std::string& text) {
    return ComputeCapability{(Version(text).major() * 10) + Version(text).minor()};
  };
  const std::vector<Hit> range =
      paste.take(R"(by this version of pytorch is\s(\((\d+\.\d)\) ?- ?\((\d+\.\d)\)))");
  if (range.empty()) return {};
  return architectures_between(capability(range[0].groups[1]), capability(range[0].groups[2]));
}

}  // namespace

void read_packages(Paste& paste, Setup& setup) {
  const std::string names =
      R"((?:py|lib)?torch(?:[-_]nightly)?|torchvision|torchaudio|tensorflow(?:[-_ ][cg]pu)?|)"
      R"(tf(?:-nightly)?(?:-gpu)?|jaxlib|jax|cupy(?:[-_]cuda\w+)?|onnx ?runtime(?:[-_ ]gpu)?|)"
      R"(nvidia[-_]cudnn[-_]cu\d+|)" +
      well_known_extensions;
  const std::string version =
      R"(v?(\d{1,2}\.\d{1,2}(?:\.\d+)*(?:(?:[.-]?(?:dev|post|rc)|[ab])\d+)*(?:\+(?:cpu|cu\d+|[\w.]*\w))?))";
  const std::string label = R"((?:[ .]version|\.__version__\)?)?(?: \([^)\n]{0,40}\))?)";
  // What a report says of the running framework goes before lists, which may hold several.
  for (
      const std::string& pattern :
      {R"((pytorch|tensorflow|onnx runtime|cupy|jaxlib) version(?: \([^)\n]{0,40}\)| are you using\?| or commit id)?[\s:=]*(?:[b('"]*v?(?:[\w.-]+-g\w+|unknown)[', ]+)?)" +
           version,
       R"((?:^|[^\w-]|\n-)()" + names + R"()(?:\[[\w,-]+\])?)" + label +
           R"((?:[ :=@|('"\x80-\xFF-]|, u?')*(?:(?:is|gave) ['"]?)?)" + version,
       R"((pytorch|tensorflow|onnx runtime) version(?: \([^)\n]{0,40}\)| or commit id)?[:\n] ?[a-z ,(]{1,48})" +
           version}) {
    for (const Hit& hit : paste.find(pattern)) {
      const bool in_a_path = shows(paste.after(hit, 1), R"([/\\])");
      const bool only_wanted =
          shows(paste.before(hit, 40),
                R"((?:requires|built for:?|uninstall\w*|existing installation:) ?$)");
      // NVIDIA tags its images by year and month. And a form's empty field may run into the next.
      const bool of_another = shows(hit.groups[1], R"(^(?:1[7-9]|[2-9]\d)\.\d\d)") ||
                              shows(paste.before({hit.end, hit.end, {}}, hit.end - hit.start),
                                    R"(version.* (?:python|cuda|cudnn|gcc|bazel|ubuntu)\b[^)]*$)");
      if (!in_a_path && !only_wanted && !of_another)
        setup.packages.try_emplace(usual_name(hit.groups[0]), hit.groups[1]);
    }
  }
  read_narrow_ranges(paste, names, setup);
  // As in "torch270cu128". "210" could be 2.1.0 or 2.10, and a folder's name says little.
  for (const Hit& hit : paste.find(R"((?:^|[\s:])torch([12])([02-9]|1\d)(\d)[-_]?cu\d{3}(?:\s|$))"))
    setup.packages.try_emplace("torch", join(hit.groups, "."));
}

void read_framework(Paste& paste, Setup& setup) {
  PastedFramework& framework = setup.framework;
  std::vector<GpuImage> code = listed_code(paste);
  framework.name = main_framework(paste, setup);
  if (framework.name.empty()) return;
  if (framework.name == "torch") framework.code = std::move(code);
  read_version(setup, framework);
  read_build_tags(paste, framework);
  framework.cpu_only = is_cpu_build(paste, setup);
  framework.from_conda =
      paste.holds(R"(conda-bld|py[\d.]+_cuda\d|pytorch-cuda|conda install|\bconda (?:py)?torch)"
                  R"(|pytorch=\d|(?:with|via|from|using|by) (?:ana)?conda|pytorch/pytorch:)") &&
      !contains(framework.version, "+");
}

}  // namespace envmatrix
