#include "util/tar_writer.hpp"

#include <archive.h>
#include <archive_entry.h>

#include <ctime>

#include "util/encoding.hpp"
#include "util/error.hpp"

namespace envmatrix {
namespace {

unsigned mode_of(const fs::file_status& status) {
  return static_cast<unsigned>(status.permissions() & fs::perms::all);
}

unsigned readable_by_all(unsigned mode) { return (mode & 0100U) != 0 ? 0755 : 0644; }

}  // namespace

void TarContents::add_text(const std::string& name, std::string content, unsigned mode) {
  entries_[name] = {.mode = mode, .content = std::move(content)};
}

void TarContents::add_folder(const std::string& name, unsigned mode) {
  entries_[name] = {.type = fs::file_type::directory, .mode = mode};
}

void TarContents::add_file(const std::string& name, const fs::path& source, std::string digest) {
  entries_[name] = {.mode = readable_by_all(mode_of(fs::status(source))),
                    .source = source,
                    .digest = std::move(digest)};
}

void TarContents::add_entry(const std::string& name, const fs::path& source) {
  const fs::file_status status = fs::symlink_status(source);
  if (fs::is_symlink(status)) {
    entries_[name] = {.type = status.type(), .mode = 0777, .content = fs::read_symlink(source)};
  } else if (fs::is_directory(status)) {
    add_folder(name, mode_of(status));
  } else if (fs::is_regular_file(status)) {
    entries_[name] = {.mode = mode_of(status), .source = source};
  }
}

void TarContents::add_tree(const std::string& name, const fs::path& source) {
  if (!fs::is_directory(source)) {
    add_file(name, source);
    return;
  }
  add_folder(name);
  for (const auto& item : fs::recursive_directory_iterator(source)) {
    const std::string inner = name + "/" + item.path().lexically_relative(source).string();
    add_entry(inner, item.path());
    if (const auto added = entries_.find(inner); added != entries_.end()) {
      added->second.mode = readable_by_all(added->second.mode);
    }
  }
}

std::string TarContents::digest() const {
  Sha256 hash;
  for (const auto& [name, entry] : entries_) {
    hash.add_field(name);
    hash.add_field(std::to_string(static_cast<int>(entry.type)) + " " + std::to_string(entry.mode));
    hash.add_field(entry.content);
    if (entry.source.empty()) continue;
    hash.add_field(entry.digest.empty() ? sha256_of_file(entry.source) : entry.digest);
  }
  return hash.finish();
}

TarSource::TarSource(const TarContents& contents)
    : next_entry_(contents.entries().begin()),
      end_(contents.entries().end()),
      archive_(archive_write_new(), archive_write_free) {
  // The GNU format takes names as bytes, whatever the locale.
  archive_write_set_format_gnutar(archive_.get());
  archive_write_set_bytes_per_block(archive_.get(), 0);
  const auto collect = [](archive*, void* output, const void* bytes, size_t length) {
    static_cast<std::string*>(output)->append(static_cast<const char*>(bytes), length);
    return static_cast<la_ssize_t>(length);
  };
  archive_write_open(archive_.get(), &output_, nullptr, collect, nullptr);
}

// Freeing an open archive would pad its unfinished entry, perhaps with gigabytes.
TarSource::~TarSource() {
  if (!closed_) archive_write_fail(archive_.get());
}

std::string_view TarSource::next() {
  output_.clear();
  while (output_.empty() && !closed_) {
    if (file_bytes_) {
      const std::string_view piece = file_bytes_->next();
      write(piece);
      if (piece.empty()) file_bytes_.reset();
    } else if (next_entry_ != end_) {
      start_entry(next_entry_->first, next_entry_->second);
      ++next_entry_;
    } else {
      archive_write_close(archive_.get());
      closed_ = true;
    }
  }
  return output_;
}

void TarSource::start_entry(const std::string& name, const TarContents::Entry& entry) {
  const std::unique_ptr<archive_entry, decltype(&archive_entry_free)> header(archive_entry_new(),
                                                                             archive_entry_free);
  archive_entry_set_pathname(header.get(), name.c_str());
  archive_entry_set_perm(header.get(), entry.mode);
  // Not zero: zip files, and so wheels built from these files, cannot hold times before 1980.
  archive_entry_set_mtime(header.get(), std::time(nullptr), 0);
  if (entry.type == fs::file_type::directory) {
    archive_entry_set_filetype(header.get(), AE_IFDIR);
  } else if (entry.type == fs::file_type::symlink) {
    archive_entry_set_filetype(header.get(), AE_IFLNK);
    archive_entry_set_symlink(header.get(), entry.content.c_str());
  } else {
    archive_entry_set_filetype(header.get(), AE_IFREG);
    if (!entry.source.empty()) {
      file_ = std::make_unique<InputFile>(entry.source);
      file_bytes_ = std::make_unique<FileSource>(*file_);
    }
    const uint64_t size = file_bytes_ ? file_->size() : entry.content.size();
    archive_entry_set_size(header.get(), static_cast<la_int64_t>(size));
  }
  if (archive_write_header(archive_.get(), header.get()) < ARCHIVE_WARN) {
    throw InfrastructureError("cannot put " + name + " into an archive");
  }
  if (entry.type == fs::file_type::regular) write(entry.content);
}

void TarSource::write(std::string_view bytes) {
  if (!bytes.empty() && archive_write_data(archive_.get(), bytes.data(), bytes.size()) < 0) {
    throw InfrastructureError("cannot write an archive");
  }
}

}  // namespace envmatrix
