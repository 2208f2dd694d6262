#include "core/base/advice.h"

#include <gtest/gtest.h>

#include <string>
#include <utility>

namespace nsnt {
namespace {

std::string Bracketed(const Advice& advice) {
  return advice.Reworded([](const v1::OptionMention& option) { return "<" + option.field() + ">"; })
      .text();
}

TEST(AdviceTest, KeepsItsMentionsWhenAStatusIsWrapped) {
  const absl::Status inner =
      InvalidArgument("pass ", Option("read.decimal", ","), " or ", Option("options.holdout", 0.5));
  const absl::Status outer = InvalidArgument("größe ", 3, ": ", inner, "; ", Option("a.b", false));
  EXPECT_EQ(outer.message(), R"(größe 3: pass read.decimal="," or options.holdout=0.5; a.b=false)");
  EXPECT_EQ(Bracketed(outer), "größe 3: pass <read.decimal> or <options.holdout>; <a.b>");
  EXPECT_EQ(Advice(outer).proto().options(0).value().string_value(), ",");
}

TEST(AdviceTest, DoesNotTakeTextForAnOption) {
  const Advice option = Option("read.decimal");
  EXPECT_EQ(Bracketed({option.text(), " ", option}), "read.decimal <read.decimal>");
  EXPECT_EQ(InvalidArgument(option.text()), absl::InvalidArgumentError("read.decimal"));
}

TEST(AdviceTest, DropsMentionsThatDoNotFitTheirText) {
  for (const auto& [start, length] :
       {std::pair(-1, 2), {0, 1}, {2, -1}, {2, 1}, {3, 1}, {4, 2}, {0x7fffffff, 0x7fffffff}}) {
    v1::Advice stored = Advice(Option("a"), " öz").proto();
    v1::OptionMention& mention = *stored.add_options();
    mention.set_start(start);
    mention.set_length(length);
    EXPECT_EQ(Bracketed(stored), "<a> öz") << start << " " << length;
  }
}

}  // namespace
}  // namespace nsnt
