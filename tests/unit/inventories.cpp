#include "inventories.hpp"

#include "facts/gpu_names.hpp"
#include "scan/packages.hpp"
#include "verdict/predict.hpp"

namespace envmatrix {

FatbinGroup fatbins(const std::string& codes, uint64_t count) {
  FatbinGroup group = {{}, count, count << 20U};
  for (const std::string& code : split(codes, ' ')) {
    const Strings parts = split(code.substr(code.find('_') + 1), '@');
    GpuImage image = {code.starts_with("sm") ? CodeKind::sass : CodeKind::ptx,
                      {std::stoi(parts[0])}};
    if (parts[0].back() > '9') image.suffix = parts[0].back();
    if (parts.size() > 1) image.ptx_version = std::stoi(parts[1]);
    if (image.kind == CodeKind::ptx) group.ptx_bytes = group.bytes;
    group.images.push_back(image);
  }
  std::ranges::sort(group.images);
  return group;
}

Binary library_with(std::vector<FatbinGroup> groups) {
  if (!groups.empty()) groups.front().leads = true;
  return {.machine = 62, .fatbins = std::move(groups)};
}

Binary extension_with(const std::string& codes) {
  Binary binary =
      library_with(codes.empty() ? std::vector<FatbinGroup>() : std::vector{fatbins(codes, 1)});
  binary.python_module = true;
  return binary;
}

Inventory python_environment() {
  Inventory inventory = {.extent = Extent::packages, .env = {{"PATH", "/opt/env/bin"}}};
  inventory.files.add("/opt/env/bin/python3.10", Text());
  inventory.files.add("/opt/env/bin/python3", Link{"python3.10"});
  return inventory;
}

void install(Inventory& inventory, const std::string& package, const std::string& version,
             const std::map<std::string, Binary>& files) {
  const std::string info = site + "/" + package + "-" + version + ".dist-info/";
  Text record;
  for (const auto& [path, binary] : files) {
    inventory.files.add(site + "/" + path, binary);
    record.content += path + ",,\n";
  }
  inventory.files.add(info + "METADATA", Text{"Name: " + package + "\nVersion: " + version + "\n"});
  inventory.files.add(info + "RECORD", record);
}

Inventory torch_environment(const std::string& version, const std::string& cuda,
                            const std::string& codes) {
  Inventory inventory = python_environment();
  Binary kernels = library_with({fatbins(codes, 300)});
  kernels.torch_exports = {symbol_hash("_ZN3c105Error4whatEv")};
  install(inventory, "torch", version, {{"torch/lib/libtorch_cuda.so", kernels}});
  inventory.files.add(site + "/torch/version.py", Text{"cuda = '" + cuda + "'\n"});
  return inventory;
}

Inventory lone_file(const std::string& name, Binary binary) {
  Inventory inventory;
  inventory.files.add(name, std::move(binary));
  return inventory;
}

CellResult predicted(Inventory inventory, const std::string& target, const Demands& demands) {
  scan::describe(inventory);
  const stack::Stack stack = stack::analyse(inventory, demands);
  CellResult cell = {{{"gpu", target}}, facts::parse_target(target)};
  verdict::fill_result(stack, verdict::predict(stack, cell.target), cell);
  return cell;
}

std::string summary(const CellResult& cell) {
  if (cell.verdict == Verdict::pass) return "pass";
  return name_of(cell.verdict) + " " + name_of(cell.findings.at(0).cause);
}

}  // namespace envmatrix
