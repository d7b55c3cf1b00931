#include "cache/tree_format.hpp"

#include <nlohmann/json.hpp>

#include "util/encoding.hpp"

// In the types' own namespace, where the JSON library looks.
namespace envmatrix {

// Each type's fields as an array, listed once for both directions.
#define ENVMATRIX_AS_ARRAY(Type, ...)                                                        \
  static void to_json(nlohmann::json& json, const Type& v) { json = std::tie(__VA_ARGS__); } \
  static void from_json(const nlohmann::json& json, Type& v) {                               \
    size_t index = 0;                                                                        \
    std::apply([&](auto&... field) { (json.at(index++).get_to(field), ...); },               \
               std::tie(__VA_ARGS__));                                                       \
  }

ENVMATRIX_AS_ARRAY(GpuImage, v.kind, v.arch.number, v.suffix, v.ptx_version, v.zstd, v.new_abi)
ENVMATRIX_AS_ARRAY(FatbinGroup, v.images, v.count, v.bytes, v.ptx_bytes, v.leads, v.sample.offset,
                   v.sample.size)
ENVMATRIX_AS_ARRAY(Binary, v.kind, v.machine, v.soname, v.needed, v.rpath, v.runpath,
                   v.needed_versions, v.provided_versions, v.torch_imports, v.torch_exports,
                   v.python_module, v.holds_vendor_code, v.fatbins, v.image_counts, v.damage)
ENVMATRIX_AS_ARRAY(Link, v.target)
ENVMATRIX_AS_ARRAY(Text, v.content)

}  // namespace envmatrix

namespace envmatrix::cache {

// CBOR, after the SHA-256 of it: a flipped bit must not become a verdict.
std::string encode_tree(const FileTree& tree) {
  nlohmann::json nodes = nlohmann::json::array();
  for (const auto& [path, node] : tree.nodes()) {
    nodes.push_back({path, node.index(),
                     std::visit([](const auto& value) { return nlohmann::json(value); }, node)});
  }
  std::string bytes;
  nlohmann::json::to_cbor(nodes, bytes);
  return sha256_of(bytes) + bytes;
}

std::optional<FileTree> decode_tree(std::string_view bytes) {
  constexpr size_t digest_length = 64;
  const std::string_view body = bytes.substr(std::min(digest_length, bytes.size()));
  if (!bytes.starts_with(sha256_of(body))) return std::nullopt;
  FileTree tree;
  for (const nlohmann::json& entry : nlohmann::json::from_cbor(body)) {
    const auto kind = entry.at(1).get<size_t>();
    const nlohmann::json& value = entry.at(2);
    tree.add(entry.at(0).get<std::string>(), kind == 0   ? FileNode(value.get<Binary>())
                                             : kind == 1 ? FileNode(value.get<Link>())
                                                         : FileNode(value.get<Text>()));
  }
  return tree;
}

}  // namespace envmatrix::cache
