package dev.thaw.demo;

import dev.thaw.app.config.ThawConfig;
import dev.thaw.app.server.ArchiverSetup;
import dev.thaw.proxy.route.served.ServedTopic;
import dev.thaw.storage.archive.ArchiveSources;
import dev.thaw.storage.table.catalog.CatalogFactory;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import java.util.stream.Stream;
import org.apache.iceberg.catalog.Catalog;

/** Puts the bank into the Kafka and the catalog of a config, beside whatever they hold. */
final class ExternalStack {
  private ExternalStack() {}

  /** Does nothing if the bank is there, and touches no topic or table that has one of its names. */
  static void load(ThawConfig config, CountDownLatch stop) {
    Set<String> topics;
    try (ArchiveSources sources = ArchiverSetup.sources(config)) {
      topics = sources.topicNames();
    }
    List<String> taken = new ArrayList<>();
    BankLoader.TOPICS.stream().filter(topics::contains).forEach(name -> taken.add("topic " + name));
    Catalog catalog = CatalogFactory.openOrCreate(config.catalog());
    try {
      if (taken.size() == BankLoader.TOPICS.size() && BranchTable.isOfTheBank(catalog, config)) {
        System.out.println("The bank is there already.");
        return;
      }
      Stream.concat(
              BankLoader.TOPICS.stream()
                  .flatMap(name -> config.topics().served(name).stream())
                  .map(ServedTopic::table),
              Stream.of(BranchTable.id(config)))
          .filter(catalog::tableExists)
          .forEach(table -> taken.add("table " + table));
    } finally {
      CatalogFactory.close(catalog);
    }
    if (!taken.isEmpty()) {
      throw new IllegalStateException(
          "the bank needs names that are taken: %s. If a load was cut short, delete those and run this again"
              .formatted(String.join(", ", taken)));
    }
    new BankLoader(config, stop).load();
    System.out.println("The bank is loaded.");
  }
}
