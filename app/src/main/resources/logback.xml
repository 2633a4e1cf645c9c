<configuration>
  <appender name="stderr" class="ch.qos.logback.core.ConsoleAppender">
    <target>System.err</target>
    <encoder class="ch.qos.logback.core.encoder.LayoutWrappingEncoder">
      <layout class="dev.thaw.app.cli.LogLine"/>
    </encoder>
  </appender>

  <logger name="dev.thaw" level="${THAW_LOG:-info}"/>
  <!-- Thaw reports these failures itself, once, and with the topic's name. -->
  <logger name="com.github.benmanes.caffeine" level="off"/>
  <logger name="org.apache.iceberg.util.Tasks" level="error"/>
  <!-- It logs an error whenever PollBudget ends a poll, and throws every real one. -->
  <logger name="org.apache.kafka.clients.consumer.internals.CompletedFetch" level="off"/>

  <root level="${THAW_LIBRARY_LOG:-error}">
    <appender-ref ref="stderr"/>
  </root>
</configuration>
