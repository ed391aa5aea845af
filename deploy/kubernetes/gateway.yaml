apiVersion: apps/v1
kind: Deployment
metadata:
  name: gateway
spec:
  replicas: 3
  selector:
    matchLabels: { app.kubernetes.io/name: sasha-gateway }
  template:
    metadata:
      labels: { app.kubernetes.io/name: sasha-gateway }
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9272"
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        seccompProfile: { type: RuntimeDefault }
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: { app.kubernetes.io/name: sasha-gateway }
      containers:
        - name: gateway
          image: sasha
          command: [sasha, serve, --listen, "0.0.0.0:7272", --metrics-listen, "0.0.0.0:9272", --no-worker]
          env:
            - name: SASHA_DATABASE_URL
              valueFrom:
                secretKeyRef: { name: gateway, key: SASHA_DATABASE_URL }
            - name: SASHA_PUBLIC_URL
              valueFrom:
                secretKeyRef: { name: gateway, key: SASHA_PUBLIC_URL }
          ports:
            - { name: http, containerPort: 7272 }
            - { name: metrics, containerPort: 9272 }
          # Leaves time for migrations.
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 2
            failureThreshold: 150
          # Does not ask the database, so an outage there restarts nothing.
          livenessProbe:
            httpGet: { path: /healthz, port: http }
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 5
            timeoutSeconds: 4
          # Lets the Service drop the pod before it stops listening.
          lifecycle:
            preStop:
              exec: { command: [sleep, "5"] }
          resources:
            requests: { cpu: 250m, memory: 256Mi }
            limits: { memory: 1Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: tmp, mountPath: /tmp }
      volumes:
        - { name: tmp, emptyDir: { sizeLimit: 1Gi } }
---
apiVersion: v1
kind: Service
metadata:
  name: gateway
spec:
  selector: { app.kubernetes.io/name: sasha-gateway }
  ports:
    - { name: http, port: 7272, targetPort: http }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: gateway
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app.kubernetes.io/name: sasha-gateway }
