<?xml version="1.0" encoding="UTF-8"?>
<!-- Names the jars of tests/system/spring, which writes dead letters for `siding import` to read. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>siding</groupId>
  <artifactId>test-spring</artifactId>
  <version>1</version>
  <packaging>pom</packaging>
  <dependencies>
    <dependency>
      <groupId>org.springframework.kafka</groupId>
      <artifactId>spring-kafka</artifactId>
      <version>3.3.10</version>
    </dependency>
  </dependencies>
</project>
