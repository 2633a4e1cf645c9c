package dev.thaw.perf.clients;

import dev.thaw.perf.rig.FilledTopic;
import dev.thaw.perf.rig.RecordChecksum;
import dev.thaw.testkit.ChildProcess;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** kcat, with default settings but for its queue: librdkafka pauses whenever that is full. */
public final class KcatReplay {
  private KcatReplay() {}

  /** In MB of values a second, over the whole process. Its output is checked afterwards. */
  public static double speed(String bootstrap, FilledTopic filled) {
    List<String> command =
        List.of(
            "kcat",
            "-C",
            "-q",
            "-b",
            bootstrap,
            "-t",
            filled.name(),
            "-o",
            "beginning",
            "-c",
            String.valueOf(filled.produced().count()),
            "-X",
            "queued.min.messages=10000000",
            "-X",
            "queued.max.messages.kbytes=2097151");
    long start = System.nanoTime();
    try (ChildProcess kcat = new ChildProcess(command)) {
      if (kcat.exitCode() != 0) {
        throw new IllegalStateException("kcat failed: " + kcat.stderr());
      }
      double seconds = (System.nanoTime() - start) / 1e9;
      tally(kcat.stdoutFile(), filled.workload().valueBytes()).requireSameAs(filled.produced());
      return filled.workload().megabytes() / seconds;
    } catch (IOException | InterruptedException e) {
      throw new IllegalStateException("cannot run kcat", e);
    }
  }

  private static RecordChecksum tally(Path lines, int valueBytes) throws IOException {
    RecordChecksum tally = new RecordChecksum(0);
    byte[] line = new byte[valueBytes + 1];
    try (InputStream in = new BufferedInputStream(Files.newInputStream(lines), 1 << 16)) {
      while (in.readNBytes(line, 0, line.length) > 0) {
        tally.add(ByteBuffer.wrap(line, 0, valueBytes));
      }
    }
    return tally;
  }
}
