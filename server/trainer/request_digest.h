#ifndef NSNT_SERVER_TRAINER_REQUEST_DIGEST_H_
#define NSNT_SERVER_TRAINER_REQUEST_DIGEST_H_

#include <openssl/evp.h>

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "nsnt/v1/service.pb.h"

namespace nsnt::server {

// The SHA-256 of a training request's options and tables, wherever its upload was cut. Model files
// store it, so a change to what is hashed makes a retry of an older request fail.
class RequestDigest {
 public:
  explicit RequestDigest(const v1::TrainRequest& first);

  // Takes the tables of each message, the first included. They need not be valid.
  void Add(const v1::TrainRequest& part);

  // Call it once.
  std::string Finish();

 private:
  class Hash {
   public:
    Hash();
    void Add(std::string_view bytes);
    void AddTable(const v1::Table& piece);
    std::string Finish();

   private:
    std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> state_;
    std::vector<std::string> column_names_;  // Of the last piece.
  };

  Hash whole_;
  Hash data_;
  Hash validation_;
};

}  // namespace nsnt::server

#endif  // NSNT_SERVER_TRAINER_REQUEST_DIGEST_H_
