package dev.thaw.testkit;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.stream.IntStream;

/** Finds free loopback ports below the range that the system hands out to outgoing connections. */
public final class FreePorts {
  private static final int COUNT = 4000;

  /** A port is taken some time before it is bound, so two test JVMs must not share a range. */
  private static final int FIRST =
      switch (System.getProperty("thaw.fork", "")) {
        case "fork-2" -> 24_100;
        case "fork-3" -> 28_200;
        default -> 20_000;
      };

  private static int next = (int) (ProcessHandle.current().pid() * 997 % COUNT);

  private FreePorts() {}

  /** Returns the first of {@code count} consecutive free ports. */
  public static synchronized int take(int count) {
    for (int tries = 0; tries < 1000; tries++) {
      int first = FIRST + next;
      next = (next + count) % COUNT;
      if (IntStream.range(first, first + count).allMatch(FreePorts::isFree)) {
        return first;
      }
    }
    throw new IllegalStateException("no free ports");
  }

  private static boolean isFree(int port) {
    try (ServerSocket socket = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
      return true;
    } catch (IOException e) {
      return false;
    }
  }
}
