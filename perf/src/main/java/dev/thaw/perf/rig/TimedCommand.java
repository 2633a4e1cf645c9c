package dev.thaw.perf.rig;

import static org.awaitility.Awaitility.await;

import dev.thaw.testkit.ChildProcess;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** A command that has run to its end, with what it printed and what it cost. */
public record TimedCommand(String output, double seconds, double cpuSeconds) {
  private static final String TIMED = "LC_ALL=C TIMEFORMAT='%R %U %S'; time \"$@\"";

  /** Java cannot ask for the CPU time of a process that has ended, so a shell reports it. */
  public static TimedCommand run(List<String> command) {
    List<String> words = new ArrayList<>(List.of("bash", "-c", TIMED, "bash"));
    words.addAll(command);
    try (ChildProcess shell = new ChildProcess(words)) {
      if (shell.process().onExit().join().exitValue() != 0) {
        throw new IllegalStateException(command + " failed: " + shell.stderr());
      }
      String last = shell.stderr().lines().reduce((earlier, later) -> later).orElseThrow();
      double[] times = Stream.of(last.split(" ", -1)).mapToDouble(Double::parseDouble).toArray();
      return new TimedCommand(shell.stdout(), times[0], times[1] + times[2]);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** A launcher's first run notes its classes, and the second archives them in the background. */
  public static void warmUpLauncher(Runnable command) {
    command.run();
    command.run();
    await().atMost(Duration.ofMinutes(2)).until(TimedCommand::isNotArchivingClasses);
  }

  private static boolean isNotArchivingClasses() {
    return ProcessHandle.allProcesses()
        .noneMatch(process -> process.info().commandLine().orElse("").contains("-Xshare:dump"));
  }
}
