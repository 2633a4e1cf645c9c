package dev.thaw.perf.rig;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.thaw.app.config.ThawConfig;
import dev.thaw.app.server.ProxyServer;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;

/**
 * The main class of a {@link ThawProcess}. A server that is started again in the same JVM has empty
 * caches and compiled code, as one that has long been running has for history that nobody has read.
 */
public final class RestartableServer {
  static final String START = "start";
  static final String STOP = "stop";
  static final String HEAP = "heap";

  private RestartableServer() {}

  /** Answers each line of its input with the line's number and a figure. */
  public static void main(String[] arguments) throws IOException {
    BufferedReader in = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    ProxyServer server = null;
    int number = 0;
    for (String line = in.readLine(); line != null; line = in.readLine()) {
      if (server != null && !line.equals(HEAP)) {
        server.close();
        server = null;
      }
      if (line.equals(START)) {
        server = ProxyServer.start(ThawConfig.load(Path.of(arguments[0])), false);
      }
      System.out.println("#" + ++number + " " + (line.equals(HEAP) ? liveHeap() : 0));
    }
    System.exit(0);
  }

  private static long liveHeap() {
    ManagementFactory.getMemoryMXBean().gc();
    return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
  }
}
