# For `promtool test rules`: each alert fires for the sick route or process, and not for the well one.
rule_files: [../../config/prometheus-alerts.yaml]
tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="siding",instance="sick"}', values: 0x300}
      - {series: 'up{job="siding",instance="well"}', values: 1x300}
      - {series: 'siding_database_up{instance="sick"}', values: 0x300}
      - {series: 'siding_database_up{instance="well"}', values: 1x300}
      - {series: 'siding_route_state{route="sick",state="stopped"}', values: 1x300}
      - {series: 'siding_route_state{route="well",state="stopped"}', values: 0x300}
      - {series: 'siding_route_state{route="sick",state="full"}', values: 1x300}
      - {series: 'siding_route_state{route="well",state="full"}', values: 0x300}
      - {series: 'siding_route_state{route="sick",state="paused"}', values: 1x300}
      - {series: 'siding_route_state{route="well",state="paused"}', values: 0x300}
      - {series: 'siding_route_state{route="sick",state="halted"}', values: 1x300}
      - {series: 'siding_route_state{route="well",state="halted"}', values: 0x300}
      - {series: 'siding_route_state{route="sick",state="outage"}', values: 1x300}
      - {series: 'siding_route_state{route="well",state="outage"}', values: 0x298 1 1}
      - {series: 'siding_route_state{route="sick",state="failing"}', values: 1x300}
      - {series: 'siding_route_state{route="well",state="failing"}', values: 0x298 1 1}
      # The source of a route that is paused may be away, and a route whose source is away needs no second alert.
      - {series: 'siding_source_up{route="deaf"}', values: 0x300}
      - {series: 'siding_source_up{route="sick"}', values: 0x300}
      - {series: 'siding_source_up{route="well"}', values: 1x299 0}
      - {series: 'siding_route_ready{route="deaf",instance="well"}', values: 0x300}
      - {series: 'siding_route_ready{route="well",instance="well"}', values: 1x300}
      - {series: 'siding_route_ready{route="shared",instance="well"}', values: 0x300}
      # Nor does each route of a process whose database is away.
      - {series: 'siding_route_ready{route="shared",instance="sick"}', values: 0x300}
      - {series: 'siding_set_aside_files{route="sick"}', values: 1x300}
      - {series: 'siding_set_aside_files{route="well"}', values: 1x100 0x199}
      - {series: 'siding_source_lag{route="sick"}', values: 0+100x300}
      - {series: 'siding_source_lag{route="well"}', values: 90000-100x300}
      - {series: 'siding_failed_total{route="sick"}', values: 0+200x300}
      - {series: 'siding_failed_total{route="well"}', values: 0+50x300}
      - {series: 'siding_failed_total{route="mended"}', values: 0+900x295 265500x4}
      - {series: 'siding_delivery_seconds_count{route="mended"}', values: 0+900x300}
      - {series: 'siding_delivery_seconds_count{route="sick"}', values: 0+1000x300}
      - {series: 'siding_delivery_seconds_count{route="well"}', values: 0+1000x300}
      - {series: 'siding_blocked_groups{route="sick"}', values: 2x300}
      - {series: 'siding_blocked_groups{route="well"}', values: 0x290 2x9}
      - {series: 'siding_oldest_parked_seconds{route="sick"}', values: 90000x300}
      - {series: 'siding_oldest_parked_seconds{route="well"}', values: 0+60x300}
    promql_expr_test:
      - expr: count by (alertname, route, instance) (ALERTS{alertstate="firing"})
        eval_time: 5h
        exp_samples:
          - {labels: '{alertname="SidingDown",instance="sick"}', value: 1}
          - {labels: '{alertname="SidingDatabaseAway",instance="sick"}', value: 1}
          - {labels: '{alertname="SidingRouteStopped",route="sick"}', value: 1}
          - {labels: '{alertname="SidingRouteHalted",route="sick"}', value: 1}
          - {labels: '{alertname="SidingTargetAway",route="sick"}', value: 1}
          - {labels: '{alertname="SidingSourceAway",route="deaf"}', value: 1}
          - {labels: '{alertname="SidingProcessCutOff",route="shared",instance="well"}', value: 1}
          - {labels: '{alertname="SidingRouteFailing",route="sick"}', value: 1}
          - {labels: '{alertname="SidingFileSetAside",route="sick"}', value: 1}
          - {labels: '{alertname="SidingTableFull",route="sick"}', value: 1}
          - {labels: '{alertname="SidingLagGrowing",route="sick"}', value: 1}
          - {labels: '{alertname="SidingFailingOften",route="sick"}', value: 1}
          - {labels: '{alertname="SidingGroupsBlocked",route="sick"}', value: 1}
          - {labels: '{alertname="SidingBacklogOld",route="sick"}', value: 1}
          - {labels: '{alertname="SidingLeftPaused",route="sick"}', value: 1}
