package dev.thaw.integration.support;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.awaitility.Awaitility.await;

import dev.thaw.testkit.ChildProcess;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.List;

/** A child that answers each line of input with some rows, and then "[done]" or "[failed]". */
public record Prompt(ChildProcess child) {
  /** The child's own error, as its user would read it. */
  public static final class Failure extends RuntimeException {
    private static final long serialVersionUID = 1;

    Failure(String message) {
      super(message);
    }
  }

  public List<String> send(String line) {
    int start = child.stdout().length();
    try {
      OutputStream input = child.process().getOutputStream();
      input.write((line + "\n").getBytes(UTF_8));
      input.flush();
    } catch (IOException e) {
      throw new UncheckedIOException("The process has ended:\n" + child.stderr(), e);
    }
    String reply =
        await()
            .pollInterval(Duration.ofMillis(20))
            .atMost(Duration.ofMinutes(2))
            .until(
                () -> child.stdout().substring(start),
                text ->
                    text.endsWith("[done]\n")
                        || text.endsWith("[failed]\n")
                        || !child.process().isAlive());
    if (reply.endsWith("[failed]\n")) {
      throw new Failure(reply + line);
    } else if (!reply.endsWith("[done]\n")) {
      throw new AssertionError(line + "\n" + reply + child.stderr());
    }
    return reply.lines().takeWhile(row -> !row.equals("[done]")).toList();
  }
}
