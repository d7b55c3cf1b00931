#include "specs/package_version.hpp"

#include <re2/re2.h>

#include <limits>
#include <tuple>

namespace envmatrix::specs {
namespace {

int64_t number_or_zero(const std::string& digits) { return parse_integer(digits).value_or(0); }

auto order_of(const PackageVersion& version) {
  constexpr int64_t last = std::numeric_limits<int64_t>::max();
  std::vector<int64_t> release = version.release;
  while (!release.empty() && release.back() == 0) release.pop_back();
  // 1.0.dev1 comes before 1.0a1, and 1.0 after it.
  const bool only_dev = version.dev && !version.post;
  const PackageVersion::PreRelease pre =
      version.pre.value_or(PackageVersion::PreRelease{only_dev ? "" : "z", 0});
  // Numbers come after words.
  std::vector<std::pair<std::optional<int64_t>, std::string>> local;
  for (const std::string& part : version.local) local.emplace_back(parse_integer(part), part);
  return std::tuple(version.epoch, release, pre, version.post, version.dev.value_or(last), local);
}

}  // namespace

std::optional<PackageVersion> PackageVersion::parse(std::string_view text) {
  static const RE2 form(R"(v?(?:(\d{1,18})!)?(\d{1,18}(?:\.\d{1,18})*))"
                        R"((?:[-_.]?(alpha|beta|preview|pre|a|b|c|rc)[-_.]?(\d{0,18}))?)"
                        R"((-\d{1,18}|[-_.]?(?:post|rev|r)[-_.]?\d{0,18})?)"
                        R"(([-_.]?dev[-_.]?\d{0,18})?)"
                        R"((?:\+([a-z0-9]+(?:[-_.][a-z0-9]+)*))?)");
  std::string epoch;
  std::string release;
  std::string phase;
  std::string pre;
  std::string post;
  std::string dev;
  std::string local;
  if (!RE2::FullMatch(lower(trim(text)), form, &epoch, &release, &phase, &pre, &post, &dev, &local))
    return std::nullopt;
  const auto last_number = [](const std::string& part) {
    return number_or_zero(part.substr(part.find_last_not_of("0123456789") + 1));
  };
  PackageVersion version = {number_or_zero(epoch)};
  for (const std::string& field : split(release, '.'))
    version.release.push_back(number_or_zero(field));
  if (!phase.empty())
    version.pre = {phase[0] == 'a' || phase[0] == 'b' ? phase.substr(0, 1) : "rc",
                   number_or_zero(pre)};
  if (!post.empty()) version.post = last_number(post);
  if (!dev.empty()) version.dev = last_number(dev);
  for (const std::string& part : split(replace_all(replace_all(local, "-", "."), "_", "."), '.')) {
    const std::optional<int64_t> number = parse_integer(part);
    version.local.push_back(number ? std::to_string(*number) : part);
  }
  return version;
}

std::string PackageVersion::text() const {
  Strings fields;
  for (const int64_t field : release) fields.push_back(std::to_string(field));
  std::string text = (epoch != 0 ? std::to_string(epoch) + "!" : "") + join(fields, ".");
  if (pre) text += pre->phase + std::to_string(pre->number);
  if (post) text += ".post" + std::to_string(*post);
  if (dev) text += ".dev" + std::to_string(*dev);
  return local.empty() ? text : text + "+" + join(local, ".");
}

std::weak_ordering PackageVersion::operator<=>(const PackageVersion& other) const {
  return order_of(*this) <=> order_of(other);
}

}  // namespace envmatrix::specs
