package dev.thaw.proxy.server;

import dev.thaw.storage.archive.Archiver;
import io.micrometer.core.instrument.MeterRegistry;

/** Counts what the archiver commits, and passes on how far it is. */
record ArchiveMeters(MeterRegistry meters, Archiver.Listener display) implements Archiver.Listener {
  @Override
  public void progress(String topic, long done, long total) {
    display.progress(topic, done, total);
  }

  @Override
  public void committed(String topic, long records, long undecoded) {
    meters.counter("thaw.archived.records", "topic", topic).increment((double) records);
    meters.counter("thaw.decode.errors", "topic", topic).increment((double) undecoded);
  }
}
