#include "common/server/storage/s3_store.hpp"

#include <aws/core/Aws.h>
#include <aws/core/auth/AWSCredentialsProvider.h>
#include <aws/core/client/DefaultRetryStrategy.h>
#include <aws/s3/S3Client.h>
#include <aws/s3/model/AbortMultipartUploadRequest.h>
#include <aws/s3/model/CompleteMultipartUploadRequest.h>
#include <aws/s3/model/CreateMultipartUploadRequest.h>
#include <aws/s3/model/DeleteObjectsRequest.h>
#include <aws/s3/model/GetObjectRequest.h>
#include <aws/s3/model/HeadObjectRequest.h>
#include <aws/s3/model/ListObjectsV2Request.h>
#include <aws/s3/model/PutObjectRequest.h>
#include <aws/s3/model/UploadPartRequest.h>

#include <boost/iostreams/device/file.hpp>
#include <boost/iostreams/restrict.hpp>
#include <boost/iostreams/stream.hpp>
#include <fstream>

namespace foldpost {
namespace {

namespace s3 = Aws::S3::Model;

/// A larger file goes up in parts of this size: one request may carry no more than 5 GB.
constexpr std::int64_t kPartBytes = 64 * kMiB;
constexpr std::size_t kMostInOneRemoval = 1000;

void start_sdk() {
  // Or the SDK would ask a cloud's metadata address for keys and a region.
  ::setenv("AWS_EC2_METADATA_DISABLED", "true", 1);  // NOLINT(concurrency-mt-unsafe)
  Aws::SDKOptions options;
  options.cryptoOptions.initAndCleanupOpenSSL = false;
  options.httpOptions.installSigPipeHandler = true;
  Aws::InitAPI(options);
}

Aws::Auth::AWSCredentials credentials_for(const S3Settings& settings) {
  if (settings.access_key && settings.secret_key)
    return {*settings.access_key, *settings.secret_key};
  auto found = Aws::Auth::EnvironmentAWSCredentialsProvider().GetAWSCredentials();
  if (found.IsEmpty())
    found = Aws::Auth::ProfileConfigFileAWSCredentialsProvider().GetAWSCredentials();
  if (found.IsEmpty()) {
    throw BadInput(
        "the store {} needs keys: set store_access_key and store_secret_key in server.toml",
        settings.url());
  }
  return found;
}

Aws::S3::S3Client client_for(const S3Settings& settings) {
  static std::once_flag started;
  std::call_once(started, start_sdk);
  Aws::S3::S3ClientConfiguration config(
      Aws::Client::ClientConfigurationInitValues{.shouldDisableIMDS = true});
  config.region = settings.region;
  config.endpointOverride = settings.endpoint.value_or("");
  config.useVirtualAddressing = !settings.endpoint;
  config.caFile = settings.ca_file;
  config.connectTimeoutMs = 5'000;
  // With no byte moved. Callers have waits of their own, so one more try is enough.
  config.requestTimeoutMs = 15'000;
  config.retryStrategy = std::make_shared<Aws::Client::DefaultRetryStrategy>(1);
  // Many stores lack Amazon's newer checksums. The signature covers each body's SHA-256 instead.
  config.checksumConfig.requestChecksumCalculation =
      Aws::Client::RequestChecksumCalculation::WHEN_REQUIRED;
  config.checksumConfig.responseChecksumValidation =
      Aws::Client::ResponseChecksumValidation::WHEN_REQUIRED;
  config.payloadSigningPolicy = Aws::Client::AWSAuthV4Signer::PayloadSigningPolicy::Always;
  return {credentials_for(settings), nullptr, config};
}

/// A part of a file, as the kind of stream that the SDK sends.
class FilePart : public Aws::IOStream {
 public:
  FilePart(const fs::path& path, std::int64_t offset, std::int64_t size)
      : Aws::IOStream(nullptr),
        buffer_(Part(boost::iostreams::file_source(path, std::ios::binary), offset, size),
                64 * kKiB) {
    rdbuf(&buffer_);
  }

 private:
  using Part = boost::iostreams::restriction<boost::iostreams::file_source>;
  boost::iostreams::stream_buffer<Part> buffer_;
};

class S3Store final : public BlobStore {
 public:
  S3Store(S3Settings settings, fs::path scratch)
      : settings_(std::move(settings)),
        scratch_(std::move(scratch)),
        client_(client_for(settings_)) {}

  void commit(const fs::path& finished, const Hash& hash) override {
    const auto size = static_cast<std::int64_t>(fs::file_size(finished));
    if (size > kPartBytes) {
      commit_in_parts(finished, size, hash);
      return;
    }
    auto request = about<s3::PutObjectRequest>(hash);
    request.SetBody(std::make_shared<FilePart>(finished, 0, size));
    request.SetContentLength(size);
    require(client_.PutObject(request));
  }

  [[nodiscard]] std::vector<Hash> list(int part) const override {
    std::vector<Hash> hashes;
    auto request = listing(fmt::format("{:02x}/", part));
    for (;;) {
      const auto page = require(client_.ListObjectsV2(request));
      for (const s3::Object& object : page.GetContents()) {
        if (const auto hash = hash_named(object.GetKey().substr(settings_.prefix.size())))
          hashes.push_back(*hash);
      }
      if (!page.GetIsTruncated()) return hashes;
      request.SetContinuationToken(page.GetNextContinuationToken());
    }
  }

  [[nodiscard]] std::optional<std::int64_t> size_of(const Hash& hash) const override {
    auto outcome = client_.HeadObject(about<s3::HeadObjectRequest>(hash));
    if (is_missing(outcome)) return std::nullopt;
    return require(std::move(outcome)).GetContentLength();
  }

  [[nodiscard]] std::optional<os::ReadableFile> find(const Hash& hash) const override {
    // The file outlives its folder for as long as it is open.
    const os::ScratchFolder folder(scratch_);
    if (!download(hash, folder.path() / "object")) return std::nullopt;
    return os::ReadableFile(folder.path() / "object");
  }

  [[nodiscard]] fs::path lend(const Hash& hash, const fs::path& folder) const override {
    fs::path copy = folder / hash.hex();
    if (fs::exists(copy)) return copy;
    const fs::path draft = folder / "draft";
    if (!download(hash, draft)) throw Error("the file {} is missing", place_of(hash));
    // Or a fault on the way here could be blamed on a volunteer.
    if (sha256_of_file(os::ReadableFile(draft)) != hash)
      throw Error("the file {} does not match its hash", place_of(hash));
    fs::rename(draft, copy);
    return copy;
  }

  [[nodiscard]] std::optional<std::string> find_trouble() const override {
    const auto outcome = client_.ListObjectsV2(listing("").WithMaxKeys(1));
    return outcome.IsSuccess() ? std::nullopt : std::optional(explain(outcome.GetError()));
  }

 protected:
  void erase(const std::vector<Hash>& hashes) override {
    for (const auto some : hashes | std::views::chunk(kMostInOneRemoval)) {
      s3::Delete objects;
      for (const Hash& hash : some)
        objects.AddObjects(s3::ObjectIdentifier().WithKey(key_of(hash)));
      const auto result = require(client_.DeleteObjects(
          s3::DeleteObjectsRequest().WithBucket(settings_.bucket).WithDelete(objects)));
      if (result.GetErrors().empty()) continue;
      throw Error("the store {} cannot remove a file: {}", settings_.url(),
                  printable(result.GetErrors().front().GetMessage()));
    }
  }

  [[nodiscard]] std::string place_of(const Hash& hash) const override {
    return settings_.url() + name_in_store(hash);
  }

 private:
  [[nodiscard]] std::string key_of(const Hash& hash) const {
    return settings_.prefix + name_in_store(hash);
  }

  template <class Request>
  [[nodiscard]] Request about(const Hash& hash) const {
    return Request().WithBucket(settings_.bucket).WithKey(key_of(hash));
  }

  [[nodiscard]] s3::ListObjectsV2Request listing(const std::string& start) const {
    return s3::ListObjectsV2Request()
        .WithBucket(settings_.bucket)
        .WithPrefix(settings_.prefix + start);
  }

  [[nodiscard]] std::string explain(const Aws::S3::S3Error& error) const {
    return fmt::format("the store {} cannot be used ({})", settings_.url(),
                       printable(trimmed(error.GetExceptionName() + " " + error.GetMessage())));
  }

  template <class Result>
  Result require(Aws::Utils::Outcome<Result, Aws::S3::S3Error> outcome)
      const {  // NOLINT(modernize-use-nodiscard)
    if (!outcome.IsSuccess()) throw StoreUnavailable("{}", explain(outcome.GetError()));
    return outcome.GetResultWithOwnership();
  }

  [[nodiscard]] bool is_missing(const auto& outcome) const {
    if (outcome.IsSuccess() ||
        outcome.GetError().GetResponseCode() != Aws::Http::HttpResponseCode::NOT_FOUND)
      return false;
    // A missing bucket gives the same status, and so may a proxy that has lost the store.
    if (const auto trouble = find_trouble()) throw StoreUnavailable("{}", *trouble);
    return true;
  }

  [[nodiscard]] bool download(const Hash& hash, const fs::path& path) const {
    auto request = about<s3::GetObjectRequest>(hash);
    request.SetResponseStreamFactory([&] {
      return Aws::New<Aws::FStream>(
          "object", path, std::ios::in | std::ios::out | std::ios::binary | std::ios::trunc);
    });
    auto outcome = client_.GetObject(request);
    if (is_missing(outcome)) return false;
    const auto result = require(std::move(outcome));
    if (!result.GetBody().flush() || os::size_or_zero(path) != result.GetContentLength()) {
      throw Error("cannot copy {} to {}: check the space on that disk", place_of(hash), path);
    }
    return true;
  }

  void commit_in_parts(const fs::path& finished, std::int64_t size, const Hash& hash) const {
    const std::string id =
        require(client_.CreateMultipartUpload(about<s3::CreateMultipartUploadRequest>(hash)))
            .GetUploadId();
    try {
      s3::CompletedMultipartUpload parts;
      for (int number = 1; (number - 1) * kPartBytes < size; ++number) {
        const std::int64_t offset = (number - 1) * kPartBytes;
        const std::int64_t length = std::min(kPartBytes, size - offset);
        auto request = about<s3::UploadPartRequest>(hash).WithUploadId(id).WithPartNumber(number);
        request.SetBody(std::make_shared<FilePart>(finished, offset, length));
        request.SetContentLength(length);
        parts.AddParts(s3::CompletedPart().WithPartNumber(number).WithETag(
            require(client_.UploadPart(request)).GetETag()));
      }
      require(client_.CompleteMultipartUpload(
          about<s3::CompleteMultipartUploadRequest>(hash).WithUploadId(id).WithMultipartUpload(
              parts)));
    } catch (const Error&) {
      client_.AbortMultipartUpload(about<s3::AbortMultipartUploadRequest>(hash).WithUploadId(id));
      throw;
    }
  }

  S3Settings settings_;
  fs::path scratch_;
  Aws::S3::S3Client client_;
};

}  // namespace

std::unique_ptr<BlobStore> open_s3_store(S3Settings settings, fs::path scratch) {
  return std::make_unique<S3Store>(std::move(settings), std::move(scratch));
}

}  // namespace foldpost
