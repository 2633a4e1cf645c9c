package dev.thaw.app.cli;

import java.lang.reflect.Proxy;
import java.util.List;
import java.util.concurrent.CountDownLatch;

/** Turns Ctrl-C and SIGTERM into an orderly stop with exit code 0, which a shutdown hook cannot. */
public final class StopSignal {
  private static final int INTERRUPTED = 130;

  private StopSignal() {}

  /** The latch opens at the first signal. A second one ends the process at once. */
  public static CountDownLatch install() {
    CountDownLatch stop = new CountDownLatch(1);
    try {
      // This uses reflection, since javac's warning about sun.misc cannot be suppressed.
      Class<?> signal = Class.forName("sun.misc.Signal");
      Class<?> handlerType = Class.forName("sun.misc.SignalHandler");
      Object handler =
          Proxy.newProxyInstance(
              StopSignal.class.getClassLoader(),
              new Class<?>[] {handlerType},
              (proxy, method, arguments) -> {
                if (stop.getCount() == 0) {
                  Runtime.getRuntime().halt(INTERRUPTED);
                }
                stop.countDown();
                return stop;
              });
      for (String name : List.of("INT", "TERM")) {
        signal
            .getMethod("handle", signal, handlerType)
            .invoke(null, signal.getConstructor(String.class).newInstance(name), handler);
      }
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("this JVM has no signal handling", e);
    }
    return stop;
  }
}
