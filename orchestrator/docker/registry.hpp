#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "docker/credentials.hpp"
#include "specs/image_reference.hpp"
#include "util/http.hpp"

namespace envmatrix::docker {

// The registry answered that it has no such repository, tag or blob.
class NotInRegistry : public InfrastructureError {
 public:
  using InfrastructureError::InfrastructureError;
};

// One repository of a registry, spoken to directly, with no engine. Any thread may use it.
// Everything throws InfrastructureError, after retrying what may pass.
class Registry {
 public:
  explicit Registry(specs::ImageReference reference);

  // By tag or digest; an index counts as a manifest.
  std::string manifest(const std::string& version);

  // All of them, however many pages they take.
  Strings tags();
  // Hands the blob to `read`, again from its start if the transfer breaks, and verifies its digest.
  void read_blob(const std::string& digest, const std::function<void(ByteSource&)>& read);

 private:
  std::unique_ptr<HttpResponse> get(const std::string& path);
  std::unique_ptr<HttpResponse> follow(std::string url, const std::string& authorization);
  std::string origin();
  void authorize(const std::string& challenge);
  std::string fetch_token(const std::string& challenge,
                          const std::optional<Credentials>& credentials);

  specs::ImageReference reference_;
  TlsSettings tls_;
  std::mutex mutex_;
  std::string origin_;
  std::string authorization_;
  std::string helper_error_;
};

// Such a registry may speak plain HTTP. The scheme may be left out.
bool is_loopback(const std::string& origin);

// The value of one parameter of a WWW-Authenticate header; empty if it has none.
std::string challenge_parameter(const std::string& challenge, const std::string& name);

}  // namespace envmatrix::docker
