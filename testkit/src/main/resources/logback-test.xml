<configuration>
  <appender name="stderr" class="ch.qos.logback.core.ConsoleAppender">
    <target>System.err</target>
    <encoder>
      <pattern>%d{HH:mm:ss.SSS} %-5level %logger{0}: %msg%n</pattern>
    </encoder>
  </appender>
  <logger name="dev.thaw" level="${THAW_LOG:-info}"/>
  <logger name="com.github.benmanes.caffeine" level="off"/>
  <logger name="org.apache.kafka.clients.consumer.internals.CompletedFetch" level="off"/>
  <root level="error">
    <appender-ref ref="stderr"/>
  </root>
</configuration>
