package dev.thaw.perf.archive;

import dev.thaw.perf.report.RoundFigures;
import dev.thaw.perf.report.RunReport;
import dev.thaw.perf.rig.BenchmarkRig;
import dev.thaw.perf.rig.FilledTopic;
import dev.thaw.perf.rig.ThawDeployment;
import dev.thaw.perf.rig.TimedCommand;
import dev.thaw.perf.rig.Workload;
import dev.thaw.testkit.InstalledTools;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The CPU time of short commands on a topic of 100 records, with all that the launcher does. */
public final class StartCost {
  private static final int RECORDS = 100;

  private StartCost() {}

  public static void measure(BenchmarkRig rig, RunReport report) throws IOException {
    Map<String, Path> launchers = new LinkedHashMap<>();
    launchers.put("", InstalledTools.at("THAW_TEST_LAUNCHER"));
    BenchmarkRig.release().ifPresent(it -> launchers.put(", in release 0.1.0", it.resolve("thaw")));
    for (Map.Entry<String, Path> launcher : launchers.entrySet()) {
      try (FilledTopic filled = Workload.plain(RECORDS, 1).create(rig.kafka())) {
        ThawDeployment deployment = new ThawDeployment(rig);
        deployment.add(filled.topic(), "value: json, archive: {}");
        for (String command : List.of("archive --once", "status")) {
          TimedCommand.warmUpLauncher(
              () -> {
                filled.workload().fill(filled.topic());
                cpuSeconds(launcher.getValue(), command, deployment);
              });
          RoundFigures seconds = new RoundFigures();
          for (int round = 0; round < rig.rounds(); round++) {
            filled.workload().fill(filled.topic());
            seconds.add(cpuSeconds(launcher.getValue(), command, deployment));
          }
          ArchiverLiveness.add(
              report,
              List.of(
                  "CPU-seconds of `thaw " + command + "`" + launcher.getKey(),
                  seconds.as("%.1f"),
                  "none"));
        }
      }
    }
  }

  private static double cpuSeconds(Path launcher, String command, ThawDeployment deployment) {
    List<String> words = new ArrayList<>(List.of(launcher.toString()));
    words.addAll(List.of(command.split(" ", -1)));
    words.addAll(List.of("--config", deployment.config().file().toString()));
    return TimedCommand.run(words).cpuSeconds();
  }
}
