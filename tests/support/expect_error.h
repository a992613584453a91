#pragma once

#include <gtest/gtest.h>

#include <exception>
#include <string_view>

#include "support/error.h"

namespace clcnn {

template <class ErrorType, class Action>
testing::AssertionResult throws(Action action, std::string_view text) {
  try {
    action();
  } catch (const ErrorType& error) {
    const std::string_view message = error.what();
    if (message.contains(text)) return testing::AssertionSuccess();
    return testing::AssertionFailure() << "the message \"" << message << "\" lacks \"" << text << '"';
  } catch (const std::exception& error) {
    return testing::AssertionFailure() << "an error of another type was thrown: " << error.what();
  }
  return testing::AssertionFailure() << "nothing was thrown; expected \"" << text << '"';
}

}  // namespace clcnn

// EXPECT_ERROR(load("x"), InputError, "no such file"): that type is thrown, and its message has that text.
#define EXPECT_ERROR(expression, type, text) \
  EXPECT_TRUE(::clcnn::throws<type>([&] { static_cast<void>(expression); }, text))
