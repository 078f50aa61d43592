# Nothing here is pod-wide: the grace period, fsGroup and the service account stay the application's.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: any
spec:
  template:
    metadata:
      labels:
        outbox-relay/sidecar: "true"
    spec:
      initContainers:
        - name: outbox-relay
          image: outbox-relay.invalid/outbox-relay # replace it under images:
          restartPolicy: Always
          # A sidecar that exits makes its whole pod unready.
          args: [run, --wait-for-settings]
          envFrom:
            - configMapRef: {name: outbox-relay, optional: true}
          env:
            # Here, so that the ConfigMap can't move it away from the probe.
            - {name: OUTBOX_HTTP_ADDR, value: ":9753"}
          ports:
            # Not "http" or "metrics": the application's Service may target those names.
            - {name: outbox-metrics, containerPort: 9753}
          # A startup probe would hold up the application, and a readiness probe would take it out of service.
          livenessProbe:
            httpGet: {path: /healthz, port: 9753}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          resources:
            requests: {cpu: 50m, memory: 64Mi}
            # A quota on limits refuses the whole pod if one container has none.
            limits: {cpu: "1", memory: 512Mi}
          securityContext:
            runAsNonRoot: true
            runAsUser: 65532
            runAsGroup: 65532
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
          volumeMounts:
            - {name: outbox-relay-secrets, mountPath: /etc/outbox-relay, readOnly: true}
      volumes:
        - name: outbox-relay-secrets
          secret:
            secretName: outbox-relay
            # Otherwise no container of the pod starts while the Secret is missing.
            optional: true
            # 0444. Without fsGroup the files are root's, and only the relay mounts them.
            defaultMode: 292
