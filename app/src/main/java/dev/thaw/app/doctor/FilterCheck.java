package dev.thaw.app.doctor;

import dev.thaw.app.config.ThawConfig;
import dev.thaw.app.server.RouteServices;
import dev.thaw.proxy.route.history.FilteredReader;
import dev.thaw.proxy.route.served.FilteredTopic;
import dev.thaw.storage.kafka.KafkaTopic;
import dev.thaw.storage.replay.settings.FilterSettings;
import java.util.Set;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.common.acl.AclOperation;

/**
 * Checks each filtered topic as {@code thaw serve} would, and reads its source with Thaw's own
 * user.
 */
record FilterCheck(ThawConfig config, Admin admin, DoctorReport report) {
  void run(RouteServices services) {
    for (FilteredTopic topic : config.topics().filtered()) {
      report.heading("Filter of topic " + topic.name());
      if (config.topics().served(topic.name()).isEmpty()) {
        report.run(() -> TopicCheck.standIn(admin, report, topic.name()));
      }
      report.run(() -> check(services.reader(topic)));
    }
  }

  private void check(FilteredReader reader) {
    FilterSettings filter = reader.topic().filter();
    reader.partitions().join();
    if (!filter.isOverTable()) {
      Set<AclOperation> allowed =
          KafkaTopic.withRights(admin, filter.source(), "describe topic " + filter.source())
              .authorizedOperations();
      if (allowed != null && !allowed.contains(AclOperation.READ)) {
        report.fail(
            "Thaw's own user may not READ %s, whose newest records it must filter. Allow that",
            filter.source());
        return;
      }
    }
    reader.checkServable().join();
    report.ok("the filter fits the records of %s", filter.source());
  }
}
