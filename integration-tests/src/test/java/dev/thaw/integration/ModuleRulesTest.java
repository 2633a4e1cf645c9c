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
import io.netty.util.ReferenceCountUtil;
import io.netty.util.ReferenceCounted;
import org.jspecify.annotations.NullMarked;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The rules of docs/architecture.md. They live here because this module sees all the others. */
class ModuleRulesTest {
  private static final JavaClasses THAW =
      new ClassFileImporter()
          .withImportOption(new ImportOption.DoNotIncludeTests())
          .importPackages("dev.thaw");

  @ParameterizedTest(name = "{0} never uses {1}")
  @CsvSource({
    "dev.thaw.protocol.., org.apache.iceberg.. dev.thaw.storage.. dev.thaw.proxy..",
    "dev.thaw.storage.., dev.thaw.protocol.. dev.thaw.proxy..",
    "dev.thaw.codec.., dev.thaw.protocol.. dev.thaw.storage.. dev.thaw.proxy.. io.netty..",
    "dev.thaw.storage.history.., dev.thaw.codec.. dev.thaw.storage.commit..",
    "dev.thaw.proxy.., org.apache.parquet.. org.apache.iceberg.parquet.. dev.thaw.storage.parquet.."
        + " kafka.. dev.thaw.testkit..",
    "dev.thaw.proxy.route.., io.netty.channel.. dev.thaw.storage.archive.. dev.thaw.storage.runs.."
        + " dev.thaw.storage.cache..",
    "dev.thaw.proxy.relay.., org.apache.iceberg.. dev.thaw.storage.history..",
    "dev.thaw.testkit.., dev.thaw.protocol.. dev.thaw.storage.. dev.thaw.proxy.. dev.thaw.demo..",
    "dev.thaw.demo.., dev.thaw.testkit.. org.apache.parquet..",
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

  @Test
  void packagesFormNoCycles() {
    slices().matching("dev.thaw.(**)").should().beFreeOfCycles().check(THAW);
  }

  @Test
  void everyPackageSaysItsJobAndIsNullMarked() {
    assertThat(THAW.stream().map(type -> type.getPackage()).distinct())
        .allMatch(found -> found.isAnnotatedWith(NullMarked.class));
  }
}
