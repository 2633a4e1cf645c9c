package dev.thaw.perf.archive;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.thaw.app.cli.Main;
import dev.thaw.perf.archive.ArchiveContender.Cost;
import dev.thaw.perf.data.DataTopic;
import dev.thaw.perf.rig.BenchmarkRig;
import dev.thaw.perf.rig.IdleWait;
import dev.thaw.perf.rig.ThawDeployment;
import dev.thaw.testkit.Apicurio;
import dev.thaw.testkit.ChildProcess;
import dev.thaw.testkit.InstalledTools;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.URL;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.apache.iceberg.SnapshotSummary;
import org.apache.kafka.common.utils.Utils;

/** A JVM with default settings that runs {@code thaw archive --once} again and again. */
final class WarmArchiver implements AutoCloseable {
  private final BenchmarkRig rig;
  private final ChildProcess child;
  private final Set<List<String>> checked = new HashSet<>();

  private WarmArchiver(BenchmarkRig rig, String classPath, String main) throws IOException {
    this.rig = rig;
    child =
        new ChildProcess(
            List.of(
                InstalledTools.ofJdk("java"),
                "-Dlogback.configurationFile=logback.xml",
                "-cp",
                classPath,
                RepeatedArchive.class.getName(),
                main));
  }

  static WarmArchiver ofThisBuild(BenchmarkRig rig) throws IOException {
    return new WarmArchiver(rig, System.getProperty("java.class.path"), Main.class.getName());
  }

  /** Release 0.1.0, from a checkout in which {@code ./thaw} has run. */
  static WarmArchiver ofRelease(BenchmarkRig rig, Path checkout) throws IOException {
    Path built = checkout.resolve("proxy/target/launcher");
    URL benchmark = RepeatedArchive.class.getProtectionDomain().getCodeSource().getLocation();
    return new WarmArchiver(
        rig,
        String.join(
            File.pathSeparator,
            built.resolve("classes").toString(),
            Files.readString(built.resolve("classpath")).strip(),
            Path.of(URI.create(benchmark.toString())).toString()),
        "dev.thaw.proxy.cli.Main");
  }

  /** {@code archive} has the topic's keys under that name. */
  Cost archive(DataTopic topic, String format, String archive, Optional<Apicurio> registry) {
    try {
      ThawDeployment deployment = new ThawDeployment(rig);
      registry.ifPresent(deployment::useRegistry);
      return archive(topic, format, archive, deployment);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** The deployment must be a new one. */
  synchronized Cost archive(
      DataTopic topic, String format, String archive, ThawDeployment deployment) {
    String name = topic.topic().name();
    try {
      // The sink does not compact either.
      String entry = "value: %s, archive: {maintenance: false, %s}".formatted(format, archive);
      deployment.add(topic.topic(), entry);
      Path file = deployment.config().file();
      IdleWait.await(child::cpuSeconds);
      double before = child.cpuSeconds();
      child.process().getOutputStream().write((file + "\n").getBytes(UTF_8));
      child.process().getOutputStream().flush();
      String answer = child.awaitOutput(" for " + file).stdout();
      double cpuSeconds = child.cpuSeconds() - before;
      String last = answer.lines().reduce((earlier, later) -> later).orElseThrow();
      double seconds = Long.parseLong(last.substring(0, last.indexOf(' '))) / 1e9;

      if (deployment.total(name, SnapshotSummary.TOTAL_RECORDS_PROP) != topic.records()) {
        throw new IllegalStateException("the table does not have a row for each record");
      }
      // Reading every row takes longer than writing it, so only the first table is read.
      if (checked.add(List.of(name, entry))) {
        boolean typed = topic.data().isTuned() && !format.equals("bytes");
        deployment.withTable(
            name,
            table -> {
              ArchiverProcess.check(table, topic.topic(), typed);
              return true;
            });
      }
      Utils.delete(file.resolveSibling("data").toFile());
      return new Cost(topic.records(), cpuSeconds, seconds);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public void close() throws IOException {
    child.close();
  }
}
