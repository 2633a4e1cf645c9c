package dev.thaw.integration;

import static com.tngtech.archunit.base.DescribedPredicate.not;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.belongToAnyOf;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import dev.thaw.storage.table.layout.TopicIdentity;
import io.netty.util.ReferenceCountUtil;
import io.netty.util.ReferenceCounted;
import java.util.stream.Stream;
import org.jspecify.annotations.NullMarked;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The rules of docs/architecture.md. */
class ModuleRulesTest {
  private static final String STORAGE = "dev.thaw.storage.";
  private static final String CHANGELOG = STORAGE + "replay.changelog";
  private static final JavaClasses THAW =
      new ClassFileImporter()
          .withImportOption(new ImportOption.DoNotIncludeTests())
          .importPackages("dev.thaw");

  @ParameterizedTest(name = "{0} never uses {1}")
  @CsvSource({
    "dev.thaw.protocol.., org.apache.iceberg..",
    "dev.thaw.codec.., io.netty..",
    "dev.thaw.storage.., dev.thaw.protocol..",
    "dev.thaw.storage.replay, dev.thaw.storage.table.write..",
    "dev.thaw.storage.record.., org.apache.iceberg.. dev.thaw.storage.table..",
    "dev.thaw.proxy.., org.apache.parquet.. org.apache.iceberg.parquet.. dev.thaw.codec.. kafka..",
    "dev.thaw.proxy.route.., io.netty.channel..",
    "dev.thaw.proxy.relay.., org.apache.iceberg.. dev.thaw.storage.replay..",
    "dev.thaw.app.., org.apache.parquet.. org.apache.iceberg.parquet.."
        + " dev.thaw.storage.table.parquet.. kafka..",
    "dev.thaw.sqlshell.., org.apache.parquet.. kafka..",
    "dev.thaw.demo.., org.apache.parquet..",
    "dev.thaw.., org.apache.hadoop.."
  })
  void modulesKeepToTheirLibraries(String origin, String forbidden) {
    noClasses()
        .that()
        .resideInAPackage(origin)
        .should()
        .dependOnClassesThat(resideInAnyPackage(forbidden.split(" ", -1)))
        .check(THAW);
  }

  @Test
  void onlyTheBenchmarkUsesTheTestkitWhichUsesNoOtherModule() {
    noClasses()
        .that()
        .resideOutsideOfPackages("dev.thaw.testkit..", "dev.thaw.perf..")
        .should()
        .dependOnClassesThat()
        .resideInAPackage("dev.thaw.testkit..")
        .check(THAW);
    noClasses()
        .that()
        .resideInAPackage("dev.thaw.testkit..")
        .should()
        .dependOnClassesThat(
            resideInAPackage("dev.thaw..").and(not(resideInAPackage("dev.thaw.testkit.."))))
        .check(THAW);
  }

  /** Only {@code inspect}, which reports on all three products, may look inside them. */
  @ParameterizedTest
  @ValueSource(strings = {"replay", "archive", "sql"})
  void theRestOfStorageUsesOnlyAProductsSettings(String product) {
    String root = STORAGE + product;
    noClasses()
        .that()
        .resideInAPackage(STORAGE + ".")
        .and()
        .resideOutsideOfPackages(root + "..", STORAGE + "inspect..")
        .and(not(resideInAPackage(product.equals("archive") ? CHANGELOG : root)))
        .should()
        .dependOnClassesThat(
            resideInAPackage(root + "..").and(not(resideInAPackage(root + ".settings"))))
        .check(THAW);
  }

  /** A changelog is an archive that no Kafka topic feeds. */
  @Test
  void changelogsUseOnlyTheArchivesCommitsAndMaintenance() {
    String archive = STORAGE + "archive.";
    noClasses()
        .that()
        .resideInAPackage(CHANGELOG)
        .should()
        .dependOnClassesThat(
            resideInAPackage(archive + ".")
                .and(
                    not(
                        resideInAnyPackage(
                            archive + "commit", archive + "maintain", archive + "settings"))))
        .check(THAW);
  }

  @Test
  void theProxyUsesOnlyTheApiOfStorage() {
    String[] api =
        Stream.of(
                "replay",
                "replay.settings",
                "safety.claims",
                "kafka",
                "record",
                "failure",
                "threads")
            .map(STORAGE::concat)
            .toArray(String[]::new);
    noClasses()
        .that()
        .resideInAPackage("dev.thaw.proxy..")
        .should()
        .dependOnClassesThat(
            resideInAPackage(STORAGE + ".")
                .and(not(resideInAnyPackage(api)))
                .and(not(belongToAnyOf(TopicIdentity.class))))
        .check(THAW);
  }

  /** The commands of operators also reach {@code archive.repair} and {@code archive.maintain}. */
  @Test
  void theProgramStaysOutOfTheProductsInsides() {
    noClasses()
        .that()
        .resideInAnyPackage("dev.thaw.app..", "dev.thaw.sqlshell..", "dev.thaw.demo..")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage(
            Stream.of(
                    "replay.plan",
                    "replay.cache",
                    "replay.tabletopic",
                    "replay.changelog",
                    "archive.commit",
                    "archive.trim",
                    "sql.view",
                    "sql.hot")
                .map(STORAGE::concat)
                .toArray(String[]::new))
        .check(THAW);
  }

  @Test
  void storageUsesNettyOnlyForItsBuffers() {
    noClasses()
        .that()
        .resideInAPackage("dev.thaw.storage..")
        .should()
        .dependOnClassesThat(
            resideInAPackage("io.netty..")
                .and(not(resideInAPackage("io.netty.buffer..")))
                .and(not(belongToAnyOf(ReferenceCounted.class, ReferenceCountUtil.class))))
        .check(THAW);
  }

  /** Wire's parser is an internal API. */
  @Test
  void onlyOneClassUsesWire() {
    noClasses()
        .that()
        .doNotHaveFullyQualifiedName("dev.thaw.codec.decode.protobuf.ProtoFileParser")
        .should()
        .dependOnClassesThat()
        .resideInAPackage("com.squareup.wire..")
        .check(THAW);
  }

  @Test
  void packagesFormNoCycles() {
    slices().matching("dev.thaw.(**)").should().beFreeOfCycles().check(THAW);
    slices().matching("dev.thaw.storage.(*)..").should().beFreeOfCycles().check(THAW);
  }

  @Test
  void everyPackageSaysItsJobAndIsNullMarked() {
    assertThat(THAW.stream().map(type -> type.getPackage()).distinct())
        .allMatch(found -> found.isAnnotatedWith(NullMarked.class));
  }
}
