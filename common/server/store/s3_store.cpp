#include "common/server/store/s3_store.hpp"

#include <aws/core/Aws.h>
#include <aws/core/auth/AWSCredentialsProvider.h>
#include <aws/core/client/DefaultRetryStrategy.h>
#include <aws/core/utils/HashingUtils.h>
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

namespace foldpost {
namespace {

namespace s3 = Aws::S3::Model;

/// A larger file goes up in parts of this size: one request may carry no more than 5 GB.
constexpr std::int64_t kPartBytes = 64 * kMiB;
/// Each file that is being read has this much of it in memory.
constexpr std::int64_t kWindowBytes = kMiB;
/// So many more windows are on their way meanwhile, for one file and for all together.
constexpr std::int64_t kWindowsAhead = 4;
constexpr std::int64_t kMostWindowsAhead = 64;
constexpr std::size_t kMostInOneRemoval = 1000;
constexpr auto kOwnerObject = "owner.json";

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
  config.allowSystemProxy = true;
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

std::string text_of(const s3::GetObjectResult& result) {
  std::ostringstream text;
  text << result.GetBody().rdbuf();
  return std::move(text).str();
}

/// A part of a file, as the kind of stream that the SDK sends.
// NOLINTNEXTLINE(misc-multiple-inheritance): the standard's iostream has it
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
  S3Store(S3Settings settings, StoreOwner owner)
      : settings_(std::move(settings)), owner_(std::move(owner)), client_(client_for(settings_)) {}

  void commit(const fs::path& finished, const Hash& hash) override {
    const auto size = static_cast<std::int64_t>(fs::file_size(finished));
    try {
      size > kPartBytes ? commit_in_parts(finished, size, hash)
                        : commit_whole(finished, size, hash);
    } catch (const StoreUnavailable&) {
      has_refused_a_write_ = true;
      throw;
    }
  }

  [[nodiscard]] std::vector<Hash> list(int part) const override {
    std::vector<Hash> hashes;
    auto request = s3::ListObjectsV2Request()
                       .WithBucket(settings_.bucket)
                       .WithPrefix(fmt::format("{}{:02x}/", settings_.prefix, part));
    for (;;) {
      const auto page = require(client().ListObjectsV2(request));
      for (const s3::Object& object : page.GetContents()) {
        if (const auto hash = hash_named(object.GetKey().substr(settings_.prefix.size())))
          hashes.push_back(*hash);
      }
      if (!page.GetIsTruncated()) return hashes;
      request.SetContinuationToken(page.GetNextContinuationToken());
    }
  }

  [[nodiscard]] std::optional<std::int64_t> size_of(const Hash& hash) const override {
    auto outcome = client().HeadObject(about<s3::HeadObjectRequest>(hash));
    if (is_missing(outcome)) return std::nullopt;
    return require(std::move(outcome)).GetContentLength();
  }

  [[nodiscard]] std::optional<os::ReadableFile> find(const Hash& hash) const override {
    return size_of(hash).transform([&](std::int64_t size) {
      return os::ReadableFile(
          size, std::bind_front(&S3Store::read, this, std::make_shared<Window>(hash, size)));
    });
  }

  [[nodiscard]] fs::path lend(const Hash& hash, const fs::path& folder) const override {
    fs::path copy = folder / hash.hex();
    if (fs::exists(copy)) return copy;
    const fs::path draft = folder / "draft";
    download(hash, draft);
    // Or a fault on the way here could be blamed on a volunteer.
    if (sha256_of_file(os::ReadableFile(draft)) != hash)
      throw Error("the file {} does not match its hash", place_of(hash));
    fs::rename(draft, copy);
    return copy;
  }

  [[nodiscard]] std::optional<std::string> find_trouble() const override {
    try {
      if (is_vacant()) {
        return fmt::format("the store {} has no {}, so it is not the one that this server had",
                           settings_.url(), kOwnerObject);
      }
      if (has_refused_a_write_) write_owner();
      has_refused_a_write_ = false;
      return std::nullopt;
    } catch (const Error& failure) {
      return failure.what();
    }
  }

  [[nodiscard]] bool is_vacant() const override {
    auto outcome = client().GetObject(about<s3::GetObjectRequest>(kOwnerObject));
    if (!outcome.IsSuccess() && outcome.GetError().GetErrorType() == Aws::S3::S3Errors::NO_SUCH_KEY)
      return true;
    const auto found = decode<StoreOwner>(text_of(require(std::move(outcome))));
    if (found == owner_) return false;
    throw Error(
        "the store {} belongs to the server {}{}: give each server a folder of its own, such as "
        "{}{}",
        settings_.url(), printable(found.server),
        found.root_key == owner_.root_key ? "" : " of another network", settings_.url(),
        owner_.server);
  }

  void occupy() override {
    if (is_vacant()) write_owner();
  }

  void hang_up() override {
    has_hung_up_ = true;
    client_.DisableRequestProcessing();
  }

 protected:
  void erase(const std::vector<Hash>& hashes) override {
    for (const auto some : hashes | std::views::chunk(kMostInOneRemoval)) {
      s3::Delete objects;
      for (const Hash& hash : some)
        objects.AddObjects(s3::ObjectIdentifier().WithKey(settings_.prefix + name_in_store(hash)));
      auto request = s3::DeleteObjectsRequest().WithBucket(settings_.bucket).WithDelete(objects);
      // Stores that lack Amazon's newer checksums demand this one here.
      using Aws::Utils::HashingUtils;
      request.SetAdditionalCustomHeaderValue(
          "content-md5",
          HashingUtils::Base64Encode(HashingUtils::CalculateMD5(request.SerializePayload())));
      const auto result = require(client().DeleteObjects(request));
      if (result.GetErrors().empty()) continue;
      throw Error("the store {} cannot remove a file: {}", settings_.url(),
                  printable(result.GetErrors().front().GetMessage()));
    }
  }

  [[nodiscard]] std::string place_of(const Hash& hash) const override {
    return settings_.url() + name_in_store(hash);
  }

 private:
  /// The part of an object that was last fetched.
  struct Window {
    Hash hash;
    std::int64_t object_size = 0;
    std::mutex mutex;
    std::int64_t start = 0;
    std::string bytes;
    /// By where they start. Each holds a copy of `ahead_count_`.
    std::map<std::int64_t, std::pair<s3::GetObjectOutcomeCallable, std::shared_ptr<bool>>> ahead;
  };

  [[nodiscard]] const Aws::S3::S3Client& client() const {
    if (has_hung_up_) throw StoreUnavailable("this process is stopping");
    return client_;
  }

  void write_owner() const {
    auto request = about<s3::PutObjectRequest>(kOwnerObject);
    request.SetBody(std::make_shared<std::stringstream>(encode(owner_) + '\n'));
    require(client().PutObject(request));
  }

  [[nodiscard]] s3::GetObjectRequest window_at(const Window& window, std::int64_t start) const {
    const std::int64_t end = std::min(start + kWindowBytes, window.object_size);
    return about<s3::GetObjectRequest>(window.hash)
        .WithRange(fmt::format("bytes={}-{}", start, end - 1));
  }

  void move_window(Window& window, std::int64_t start) const {
    const auto fetched = window.ahead.extract(start);
    // A reader that wants only a file's head, or leaps about, would waste them.
    const bool goes_on = start > 0 && start == window.start + std::ssize(window.bytes);
    if (!goes_on) window.ahead.clear();
    const std::int64_t last =
        std::min(start + (kWindowsAhead * kWindowBytes), window.object_size - 1);
    for (std::int64_t next = start + kWindowBytes;
         goes_on && next <= last && ahead_count_.use_count() <= kMostWindowsAhead;
         next += kWindowBytes) {
      if (!window.ahead.contains(next))
        window.ahead[next] = {client().GetObjectCallable(window_at(window, next)), ahead_count_};
    }
    window.bytes.clear();
    std::string bytes = text_of(require(fetched ? fetched.mapped().first.get()
                                                : client().GetObject(window_at(window, start))));
    if (std::ssize(bytes) != std::min(kWindowBytes, window.object_size - start))
      throw StoreUnavailable("the store sent the wrong part of {}", place_of(window.hash));
    window.start = start;
    window.bytes = std::move(bytes);
  }

  std::string_view read(const std::shared_ptr<Window>& window, std::int64_t offset,
                        std::span<char> buffer) const {
    const std::scoped_lock lock(window->mutex);
    const std::int64_t end = std::min(offset + std::ssize(buffer), window->object_size);
    std::size_t filled = 0;
    for (std::int64_t at = offset; at < end; at = offset + static_cast<std::int64_t>(filled)) {
      if (at < window->start || at >= window->start + std::ssize(window->bytes))
        move_window(*window, at - (at % kWindowBytes));
      filled += window->bytes.copy(buffer.data() + filled, end - at, at - window->start);
    }
    return {buffer.data(), filled};
  }

  template <class Request>
  [[nodiscard]] Request about(const Hash& hash) const {
    return about<Request>(name_in_store(hash));
  }
  template <class Request>
  [[nodiscard]] Request about(const std::string& name) const {
    return Request().WithBucket(settings_.bucket).WithKey(settings_.prefix + name);
  }

  [[nodiscard]] std::string explain(const Aws::S3::S3Error& error) const {
    return fmt::format("the store {} cannot be used ({})", settings_.url(),
                       printable(trimmed(error.GetExceptionName() + " " + error.GetMessage())));
  }

  template <class Result>
  // NOLINTNEXTLINE(modernize-use-nodiscard): some results say nothing more
  Result require(Aws::Utils::Outcome<Result, Aws::S3::S3Error> outcome) const {
    if (!outcome.IsSuccess()) throw StoreUnavailable("{}", explain(outcome.GetError()));
    return outcome.GetResultWithOwnership();
  }

  [[nodiscard]] bool is_missing(const auto& outcome) const {
    if (outcome.IsSuccess() ||
        outcome.GetError().GetResponseCode() != Aws::Http::HttpResponseCode::NOT_FOUND)
      return false;
    // So says a missing bucket, an empty store in the place of ours, and a proxy that has lost it.
    require_usable();
    return true;
  }

  void download(const Hash& hash, const fs::path& path) const {
    auto request = about<s3::GetObjectRequest>(hash);
    request.SetResponseStreamFactory([&] {
      return Aws::New<Aws::FStream>(
          "object", path, std::ios::in | std::ios::out | std::ios::binary | std::ios::trunc);
    });
    auto outcome = client().GetObject(request);
    if (is_missing(outcome)) throw Error("the file {} is missing", place_of(hash));
    const auto result = require(std::move(outcome));
    if (!result.GetBody().flush() || os::size_or_zero(path) != result.GetContentLength()) {
      throw Error("cannot copy {} to {}: check the space on that disk", place_of(hash), path);
    }
  }

  void commit_whole(const fs::path& finished, std::int64_t size, const Hash& hash) const {
    auto request = about<s3::PutObjectRequest>(hash);
    request.SetBody(std::make_shared<FilePart>(finished, 0, size));
    request.SetContentLength(size);
    require(client().PutObject(request));
  }

  void commit_in_parts(const fs::path& finished, std::int64_t size, const Hash& hash) const {
    const std::string id =
        require(client().CreateMultipartUpload(about<s3::CreateMultipartUploadRequest>(hash)))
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
            require(client().UploadPart(request)).GetETag()));
      }
      require(client().CompleteMultipartUpload(
          about<s3::CompleteMultipartUploadRequest>(hash).WithUploadId(id).WithMultipartUpload(
              parts)));
    } catch (const Error&) {
      client().AbortMultipartUpload(about<s3::AbortMultipartUploadRequest>(hash).WithUploadId(id));
      throw;
    }
  }

  S3Settings settings_;
  StoreOwner owner_;
  Aws::S3::S3Client client_;
  std::shared_ptr<bool> ahead_count_ = std::make_shared<bool>();
  std::atomic<bool> has_hung_up_ = false;
  /// It may answer reads all the same, as when it is full.
  mutable std::atomic<bool> has_refused_a_write_ = false;
};

}  // namespace

std::unique_ptr<BlobStore> open_s3_store(S3Settings settings, StoreOwner owner) {
  return std::make_unique<S3Store>(std::move(settings), std::move(owner));
}

}  // namespace foldpost
