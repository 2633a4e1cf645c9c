package dev.thaw.app.server;

import dev.thaw.app.http.status.ArchiverFaults;
import dev.thaw.storage.archive.copy.ArchiverContext;
import dev.thaw.storage.archive.settings.ArchiverActivity;
import java.util.Optional;

/** Turns the archiver's events into metrics and faults, and passes its progress on. */
record ArchiveMeters(ScrapedMeters meters, ArchiverFaults faults, ArchiverContext.Listener display)
    implements ArchiverContext.Listener {
  @Override
  public void progress(String topic, long done, long total) {
    display.progress(topic, done, total);
  }

  @Override
  public void committed(String topic, long records, long undecoded) {
    meters.registry.counter("thaw.archived.records", "topic", topic).increment((double) records);
    meters.registry.counter("thaw.decode.errors", "topic", topic).increment((double) undecoded);
  }

  @Override
  public void withoutKey(String topic, long records) {
    meters
        .registry
        .counter("thaw.latest.unkeyed.records", "topic", topic)
        .increment((double) records);
  }

  @Override
  public void read(long requests, long bytes) {
    meters.requests.add(requests);
    meters.bytes.add(bytes);
  }

  @Override
  public void stopped(String topic, ArchiverActivity activity, Optional<String> cause) {
    faults.set(topic, activity, cause);
  }
}
