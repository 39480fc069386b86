<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <groupId>choicebo</groupId>
  <artifactId>choicebo-client</artifactId>
  <version>0.3.0</version>
  <description>The Java client of choicebo</description>

  <properties>
    <maven.compiler.release>17</maven.compiler.release>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
    <grpc.version>1.85.1</grpc.version>
    <grpc.transport>grpc-netty-shaded</grpc.transport>
    <protobuf.version>4.36.2</protobuf.version>
    <proto.root>${project.basedir}/../../proto</proto.root>
  </properties>

  <dependencies>
    <dependency>
      <groupId>io.grpc</groupId>
      <artifactId>grpc-protobuf</artifactId>
      <version>${grpc.version}</version>
    </dependency>
    <dependency>
      <groupId>io.grpc</groupId>
      <artifactId>grpc-stub</artifactId>
      <version>${grpc.version}</version>
    </dependency>
    <dependency>
      <groupId>io.grpc</groupId>
      <artifactId>${grpc.transport}</artifactId>
      <version>${grpc.version}</version>
      <scope>runtime</scope>
    </dependency>
    <dependency>
      <groupId>com.google.protobuf</groupId>
      <artifactId>protobuf-java</artifactId>
      <version>${protobuf.version}</version>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-resources-plugin</artifactId>
        <version>3.3.0</version>
      </plugin>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <version>3.10.1</version>
      </plugin>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <version>2.22.2</version>
        <executions>
          <execution>
            <!-- The tests are the conformance scenario, which needs a server. -->
            <id>default-test</id>
            <phase>none</phase>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <version>3.3.0</version>
      </plugin>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <version>3.5.0</version>
        <executions>
          <execution>
            <goals><goal>copy-dependencies</goal></goals>
            <configuration>
              <includeScope>runtime</includeScope>
              <outputDirectory>${project.build.directory}/lib</outputDirectory>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <!-- Generates the stubs with a protoc that Maven downloads. -->
    <profile>
      <id>central</id>
      <activation><property><name>!debian</name></property></activation>
      <build>
        <plugins>
          <plugin>
            <groupId>kr.motd.maven</groupId>
            <artifactId>os-maven-plugin</artifactId>
            <version>1.7.1</version>
            <executions>
              <execution>
                <phase>initialize</phase>
                <goals><goal>detect</goal></goals>
              </execution>
            </executions>
          </plugin>
          <plugin>
            <groupId>org.xolstice.maven.plugins</groupId>
            <artifactId>protobuf-maven-plugin</artifactId>
            <version>0.6.1</version>
            <configuration>
              <protoSourceRoot>${proto.root}</protoSourceRoot>
              <includes><include>choicebo/v1/*.proto</include></includes>
              <protocArtifact>com.google.protobuf:protoc:${protobuf.version}:exe:${os.detected.classifier}</protocArtifact>
              <pluginId>grpc-java</pluginId>
              <pluginArtifact>io.grpc:protoc-gen-grpc-java:${grpc.version}:exe:${os.detected.classifier}</pluginArtifact>
            </configuration>
            <executions>
              <execution>
                <goals>
                  <goal>compile</goal>
                  <goal>compile-custom</goal>
                </goals>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>

    <!-- Uses Debian's libraries and protoc. See debian-settings.xml. -->
    <profile>
      <id>debian</id>
      <activation><property><name>debian</name></property></activation>
      <properties>
        <grpc.version>debian</grpc.version>
        <grpc.transport>grpc-netty</grpc.transport>
        <protobuf.version>debian</protobuf.version>
        <stubs>${project.build.directory}/generated-sources/protobuf</stubs>
      </properties>
      <dependencies>
        <!-- Debian's generator marks the stubs @javax.annotation.Generated. -->
        <dependency>
          <groupId>org.apache.geronimo.specs</groupId>
          <artifactId>geronimo-annotation_1.3_spec</artifactId>
          <version>debian</version>
          <scope>provided</scope>
        </dependency>
        <!-- Debian's Netty can negotiate HTTP/2 over TLS only through OpenSSL. -->
        <dependency>
          <groupId>io.netty</groupId>
          <artifactId>netty-tcnative</artifactId>
          <version>debian</version>
          <scope>runtime</scope>
        </dependency>
      </dependencies>
      <build>
        <plugins>
          <plugin>
            <artifactId>maven-antrun-plugin</artifactId>
            <version>3.1.0</version>
            <executions>
              <execution>
                <phase>generate-sources</phase>
                <goals><goal>run</goal></goals>
                <configuration>
                  <target>
                    <mkdir dir="${stubs}"/>
                    <apply executable="protoc" dir="${proto.root}" relative="true" parallel="true" failonerror="true">
                      <arg value="--plugin=protoc-gen-grpc=/usr/bin/grpc_java_plugin"/>
                      <arg value="--java_out=${stubs}"/>
                      <arg value="--grpc_out=${stubs}"/>
                      <fileset dir="${proto.root}" includes="choicebo/v1/*.proto"/>
                    </apply>
                    <!-- Netty looks for its OpenSSL binding under another name than Debian gives it. -->
                    <copy tofile="${project.build.outputDirectory}/META-INF/native/libnetty_tcnative.so">
                      <fileset dir="/usr/lib" includes="*/jni/libnetty-tcnative.so"/>
                    </copy>
                  </target>
                </configuration>
              </execution>
            </executions>
          </plugin>
          <plugin>
            <groupId>org.codehaus.mojo</groupId>
            <artifactId>build-helper-maven-plugin</artifactId>
            <version>3.3.0</version>
            <executions>
              <execution>
                <goals><goal>add-source</goal></goals>
                <configuration><sources><source>${stubs}</source></sources></configuration>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>
  </profiles>
</project>
