# Alert rules for Prometheus, for a scrape job named siding. docs/monitoring.md says what to do about each.
groups:
  - name: siding
    rules:
      - alert: SidingDown
        expr: up{job="siding"} == 0
        for: 5m
        labels: {severity: critical}
        annotations: {summary: "Siding on {{ $labels.instance }} does not answer."}
      - alert: SidingDatabaseAway
        expr: siding_database_up == 0
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "Siding on {{ $labels.instance }} cannot read its database."}
      - alert: SidingRouteStopped
        expr: max by (route) (siding_route_state{state="stopped"}) == 1
        for: 5m
        labels: {severity: critical}
        annotations: {summary: "No process is running route {{ $labels.route }}."}
      - alert: SidingRouteHalted
        expr: max by (route) (siding_route_state{state="halted"}) == 1
        labels: {severity: critical}
        annotations: {summary: "Route {{ $labels.route }} is halted, and needs a person."}
      - alert: SidingSourceAway
        expr: min by (route) (siding_source_up) == 0
          unless on (route) siding_route_state{state=~"paused|maintenance|halted"} == 1
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "The source of route {{ $labels.route }} cannot be read."}
      - alert: SidingProcessCutOff
        expr: siding_route_ready == 0
          unless on (route) (siding_source_up == 0 or siding_route_state{state=~"stopped|halted"} == 1)
          unless on (instance) siding_database_up == 0
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "Siding on {{ $labels.instance }} cannot do its share of route {{ $labels.route }}."}
      - alert: SidingTargetAway
        expr: max by (route) (siding_route_state{state="outage"}) == 1
        for: 5m
        labels: {severity: critical}
        annotations: {summary: "The target of route {{ $labels.route }} is away."}
      - alert: SidingRouteFailing
        expr: max by (route) (siding_route_state{state="failing"}) == 1
        for: 5m
        labels: {severity: critical}
        annotations: {summary: "Route {{ $labels.route }} gets nothing through, or has a file that it cannot read."}
      - alert: SidingFileSetAside
        expr: max by (route) (siding_set_aside_files) > 0
        labels: {severity: warning}
        annotations: {summary: "Route {{ $labels.route }} has set a file aside, and has not sent it."}
      - alert: SidingTableFull
        expr: max by (route) (siding_route_state{state="full"}) == 1
        for: 1m
        labels: {severity: critical}
        annotations: {summary: "Route {{ $labels.route }} is at its limit, and takes nothing in."}
      - alert: SidingLagGrowing
        expr: sum by (route) (siding_source_lag) > 10000 and sum by (route) (deriv(siding_source_lag[15m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "Route {{ $labels.route }} is falling behind its source."}
      - alert: SidingFailingOften
        expr: sum by (route) (rate(siding_failed_total[10m]))
          > 0.1 * sum by (route) (rate(siding_delivery_seconds_count[10m])) + 0.1
          and sum by (route) (rate(siding_failed_total[3m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "Over a tenth of the tries of route {{ $labels.route }} fail."}
      - alert: SidingGroupsBlocked
        expr: max by (route) (siding_blocked_groups) > 0
        for: 30m
        labels: {severity: warning}
        annotations: {summary: "Groups of route {{ $labels.route }} need a person."}
      - alert: SidingBacklogOld
        expr: max by (route) (siding_oldest_parked_seconds) > 24 * 3600
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "Route {{ $labels.route }} has had a message parked for over a day."}
      - alert: SidingLeftPaused
        expr: max by (route) (siding_route_state{state="paused"}) == 1
        for: 4h
        labels: {severity: warning}
        annotations: {summary: "Route {{ $labels.route }} has been paused for four hours."}
