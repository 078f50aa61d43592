{{- if not .Values.monitoring.sidecars }}
{{- if not (and .Values.image.repository .Values.image.tag) }}
{{- fail "image.repository and image.tag are required, as no image is published: build the Dockerfile and push it to your registry" }}
{{- end }}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "outbox-relay.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  # The old relays carry on until a new one is ready, and has had time to take over.
  minReadySeconds: 10
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels:
      {{- include "outbox-relay.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "outbox-relay.selector" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: {{ add .Values.shutdownSeconds 10 }}
      {{- range $field, $value := pick .Values "imagePullSecrets" "serviceAccountName" "priorityClassName" "nodeSelector" "tolerations" "affinity" "initContainers" }}
      {{- if $value }}
      {{- dict $field $value | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "outbox-relay.selector" . | nindent 14 }}
      containers:
        - name: outbox-relay
          image: "{{ .Values.image.repository }}:{{ include "outbox-relay.text" .Values.image.tag }}"
          args: [run]
          env:
            {{- include "outbox-relay.env" . | trim | nindent 12 }}
          ports:
            - {name: outbox-metrics, containerPort: 9753}
            {{- if .Values.admin.enabled }}
            - {name: outbox-admin, containerPort: 9754}
            {{- end }}
          livenessProbe:
            httpGet: {path: /healthz, port: 9753}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            {{- /* The admin listener must stay in service when the relay can't send, yet wrong settings must halt a rollout. */}}
            httpGet: {path: {{ ternary "/startupz" "/readyz" .Values.admin.enabled }}, port: 9753}
            periodSeconds: 5
            timeoutSeconds: 5
          terminationMessagePolicy: FallbackToLogsOnError
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            runAsNonRoot: true
            {{- range $field, $id := pick .Values "runAsUser" "runAsGroup" }}
            {{ $field }}: {{ int64 $id }}
            {{- end }}
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
          volumeMounts:
            - {name: secrets, mountPath: /etc/outbox-relay, readOnly: true}
            {{- with .Values.extraVolumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
      volumes:
        - name: secrets
          secret:
            secretName: {{ .Values.secret.name | quote }}
            # 0444. The files are root's, and only the relay mounts them.
            defaultMode: 292
        {{- with .Values.extraVolumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
{{- if gt (int .Values.replicas) 1 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "outbox-relay.metadata" . | nindent 2 }}
spec:
  maxUnavailable: 1
  # No relay is ready while Postgres is away, and that must not block a node's drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "outbox-relay.selector" . | nindent 6 }}
{{- end }}
{{- end }}
