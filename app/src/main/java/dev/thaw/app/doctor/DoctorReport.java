package dev.thaw.app.doctor;

import dev.thaw.proxy.log.SafeText;
import dev.thaw.storage.failure.ErrorCauses;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** Prints each finding as it comes, and remembers whether any was a failure. */
final class DoctorReport {
  private final Consumer<String> out;
  private int failures;
  private int warnings;

  DoctorReport(Consumer<String> out) {
    this.out = out;
  }

  void heading(String text) {
    out.accept(SafeText.of(text));
  }

  void ok(String format, Object... arguments) {
    line("ok", format, arguments);
  }

  void note(String format, Object... arguments) {
    line("note", format, arguments);
  }

  void warn(String format, Object... arguments) {
    warnings++;
    line("warn", format, arguments);
  }

  void fail(String format, Object... arguments) {
    failures++;
    line("FAIL", format, arguments);
  }

  /** Prints a line that belongs to the finding before it. */
  void detail(String format, Object... arguments) {
    line("", "  " + format, arguments);
  }

  /** Runs a check. Reports its exception as a failure, so that later checks still run. */
  <T> Optional<T> attempt(Supplier<T> check) {
    try {
      return Optional.of(check.get());
    } catch (RuntimeException e) {
      fail("%s", ErrorCauses.describe(e));
      return Optional.empty();
    }
  }

  void run(Runnable check) {
    attempt(
        () -> {
          check.run();
          return this;
        });
  }

  /** Returns whether nothing failed. */
  boolean finish() {
    out.accept("");
    out.accept(
        failures + warnings == 0
            ? "All is well."
            : "Failures: %d. Warnings: %d.".formatted(failures, warnings));
    return failures == 0;
  }

  private void line(String mark, String format, Object... arguments) {
    out.accept(
        "  %-4s  %s".formatted(mark, SafeText.of(String.format(Locale.ROOT, format, arguments))));
  }
}
