apiVersion: apps/v1
kind: Deployment
metadata:
  name: worker
spec:
  selector:
    matchLabels: { app.kubernetes.io/name: sasha-worker }
  template:
    metadata:
      labels: { app.kubernetes.io/name: sasha-worker }
    spec:
      # A stopping worker finishes its runs first: this is research.timeout_seconds and a minute.
      terminationGracePeriodSeconds: 1560
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: worker
          image: sasha
          command: [sasha-worker, --gateway, "http://gateway:7272", --slots, "2"]
          # SASHA_WORKER_TOKEN and the providers' keys.
          envFrom:
            - secretRef: { name: worker }
          # On a node without Landlock the rollout stops here, in plain sight.
          startupProbe:
            exec: { command: [sasha-worker, check] }
            timeoutSeconds: 10
          resources:
            requests: { cpu: 250m, memory: 512Mi }
            limits: { memory: 4Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: tmp, mountPath: /tmp }
      volumes:
        - { name: tmp, emptyDir: { sizeLimit: 1Gi } }
---
# Needs an adapter that serves max(sasha_runs_active) as an external metric: see docs/operating.md.
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: worker
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: worker }
  minReplicas: 1
  maxReplicas: 20
  metrics:
    # The queue's depth plus the runs under way. On the depth alone, a busy fleet would look idle.
    - type: External
      external:
        metric: { name: sasha_runs_active }
        target: { type: AverageValue, averageValue: "2" }
