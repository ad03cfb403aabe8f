# Example Prometheus rules. The thresholds are starting points.
groups:
  - name: nextbasket
    rules:
      - alert: NextbasketDown
        expr: up{job="nextbasket"} == 0 or nextbasket_ready == 0
        for: 1m
        labels: {severity: page}
        annotations:
          summary: "{{ $labels.instance }} cannot serve. GET /v1/status says why."

      - alert: NextbasketErrors
        expr: |
          sum(rate(nextbasket_requests_total{route=~"/v1/.*", status=~"5.."}[5m]))
            / sum(rate(nextbasket_requests_total{route=~"/v1/.*"}[5m])) > 0.01
        for: 5m
        labels: {severity: page}
        annotations:
          summary: Over 1% of calls fail. Look at Redis, and at the log's request ids.

      - alert: NextbasketBasketsRefused
        expr: |
          sum(rate(nextbasket_requests_total{method="POST", route=~".*/baskets", status=~"4.."}[15m]))
            / sum(rate(nextbasket_requests_total{method="POST", route=~".*/baskets"}[15m])) > 0.05
        for: 15m
        labels: {severity: ticket}
        annotations:
          summary: Over 5% of posts of baskets are refused, so those orders are missing from histories.

      - alert: NextbasketSlow
        expr: |
          histogram_quantile(0.99,
            sum by (le) (rate(nextbasket_success_seconds_bucket{route=~".*/recommendations"}[5m]))) > 0.05
        for: 10m
        labels: {severity: ticket}
        annotations:
          summary: One recommendation in a hundred takes over 50 ms. Compare the time in Redis and in ONNX.

      - alert: NextbasketNoBaskets
        expr: sum(increase(nextbasket_stored_lines_total[1d])) == 0
        for: 1d
        labels: {severity: ticket}
        annotations:
          summary: No basket is being posted. Drop this rule if orders arrive only by `nextbasket import`.

      - alert: NextbasketWebhooksMissed
        expr: sum by (platform) (increase(nextbasket_webhook_deliveries_total{outcome=~"refused|failed"}[1h])) > 0
        labels: {severity: ticket}
        annotations:
          summary: Deliveries from {{ $labels.platform }} were not stored. Check the secret and Redis, then import an export.

      - alert: NextbasketWebhooksSilent
        expr: sum by (platform) (increase(nextbasket_webhook_deliveries_total{outcome="stored"}[1d])) == 0
        for: 1d
        labels: {severity: ticket}
        annotations:
          summary: Nothing has come from {{ $labels.platform }} for a day. It may have disabled the webhooks.

      - alert: NextbasketMaintenanceLate
        expr: time() - max(nextbasket_maintenance_last_success_timestamp_seconds) > 26 * 3600
        for: 2h
        labels: {severity: ticket}
        annotations:
          summary: "`nextbasket maintain` has not succeeded for over a day, so there may be no fresh backup."

      - alert: NextbasketMaintenanceFailed
        expr: max(nextbasket_maintenance_failed) == 1
        for: 15m
        labels: {severity: ticket}
        annotations:
          summary: The last `nextbasket maintain` failed or was interrupted. GET /v1/status names the step.

      - alert: NextbasketModelOld
        expr: max(nextbasket_model_age_seconds) > 14 * 86400
        labels: {severity: ticket}
        annotations:
          summary: The active model is over two weeks old. Is the retrain running?

      - alert: NextbasketModelsDiffer
        expr: count(count by (version) (nextbasket_model_info)) > 1
        for: 15m
        labels: {severity: ticket}
        annotations:
          summary: Replicas serve different models. Do they share one models folder?

      - alert: NextbasketUnknownItems
        expr: sum(increase(nextbasket_unknown_lines_total[1d])) / sum(increase(nextbasket_stored_lines_total[1d])) > 0.3
        for: 1h
        labels: {severity: ticket}
        annotations:
          summary: The model never saw over 30% of what is bought. Retrain, or check the item ids.

      - alert: NextbasketFallbacks
        expr: sum(increase(nextbasket_fallbacks_total[1h])) / sum(increase(nextbasket_answers_total[1h])) > 0.8
        for: 1h
        labels: {severity: ticket}
        annotations:
          summary: Over 80% of answers are best sellers. Do the site and the order history use the same customer ids?

      # The square root is what chance alone would give, so few baskets need a large loss and many a small one.
      # A busy shop hears within the day; one with 40 orders a day hears from the second rule.
      - alert: NextbasketLosesToFrequency
        expr: |
          sum(increase(nextbasket_accuracy_ndcg_total{strategy="frequency"}[1d]))
            - sum(increase(nextbasket_accuracy_ndcg_total{strategy="default"}[1d]))
            > 3 * sqrt(sum(increase(nextbasket_accuracy_squared_gap_total[1d])))
        for: 6h
        labels: {severity: ticket, window: 1d}
        annotations:
          summary: Over the last day, customers' most bought items predicted better than the model. Retrain, or roll back.

      - alert: NextbasketLosesToFrequency
        expr: |
          sum(increase(nextbasket_accuracy_ndcg_total{strategy="frequency"}[14d]))
            - sum(increase(nextbasket_accuracy_ndcg_total{strategy="default"}[14d]))
            > 2 * sqrt(sum(increase(nextbasket_accuracy_squared_gap_total[14d])))
        for: 6h
        labels: {severity: ticket, window: 14d}
        annotations:
          summary: Over two weeks, customers' most bought items predicted better than the model. Retrain, or roll back.
