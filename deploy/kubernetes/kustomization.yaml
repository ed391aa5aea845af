# Gateways and workers on a PostgreSQL that you provide. docs/operating.md has the steps.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: sasha
resources:
  - namespace.yaml
  - gateway.yaml
  - worker.yaml
  - network-policy.yaml
images:
  - name: sasha
    newName: registry.example.com/sasha
    newTag: 0.1.0
