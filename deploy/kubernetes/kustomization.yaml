# One trainer and autoscaled read-only replicas on a shared volume; see docs/operations.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - store.yaml
  - trainer
  - serving
labels:
  - pairs:
      app.kubernetes.io/name: nsnt
    includeSelectors: true
images:
  # Add newName and newTag for the image in your registry.
  - name: nsnt
    newTag: 0.1.0
