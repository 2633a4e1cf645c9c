package dev.thaw.storage.threads;

import java.util.concurrent.ThreadFactory;

/** Makes threads that have this name, and that do not keep a finished command from exiting. */
public record DaemonThreads(String name) implements ThreadFactory {
  @Override
  public Thread newThread(Runnable task) {
    Thread thread = new Thread(task, name);
    thread.setDaemon(true);
    return thread;
  }
}
