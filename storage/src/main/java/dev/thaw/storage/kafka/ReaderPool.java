package dev.thaw.storage.kafka;

import java.util.Deque;
import java.util.Objects;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Lends consumers. There are never more than have been in use at once. */
public final class ReaderPool implements AutoCloseable {
  private final Supplier<TopicReader> newReader;
  private final Deque<TopicReader> idle = new ConcurrentLinkedDeque<>();

  public ReaderPool(Supplier<TopicReader> newReader) {
    this.newReader = newReader;
  }

  public <T> T with(Function<TopicReader, T> work) {
    TopicReader reader = Objects.requireNonNullElseGet(idle.poll(), newReader);
    boolean succeeded = false;
    try {
      T result = work.apply(reader);
      succeeded = true;
      return result;
    } finally {
      if (succeeded) {
        idle.push(reader);
      } else {
        reader.close();
      }
    }
  }

  @Override
  public void close() {
    Stream.generate(idle::poll).takeWhile(Objects::nonNull).forEach(TopicReader::close);
  }
}
